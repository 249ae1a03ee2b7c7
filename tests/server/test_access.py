"""Who may use the server, and what it keeps out of its log."""

import asyncio
import socket

import pytest
from click.testing import CliRunner
from starlette.requests import Request

from offenseval.serve import main
from offenseval.server.access import Access
from offenseval.server.app import Gate
from offenseval.server.bodies import RequestError
from offenseval.server.metrics import Metrics

POST = {"text": "have a nice day"}


def request_with(host):
    return Request({"type": "http", "headers": [(b"host", host.encode())]})


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]:8080"])
def test_loopbacks_names_are_accepted_with_their_own_origin(server, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert server.call("/v1/analyze", POST, headers).status == 200


@pytest.mark.parametrize("path", ["/", "/v1/model", "/metrics", "/$discovery/rest", "/nothing"])
@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "other.example@localhost", "[", ""]
)
def test_another_name_is_refused_on_every_path(server, path, host):
    assert server.call(path, headers={"Host": host}).status == 403


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1", ""])
def test_another_sites_page_is_refused(server, origin):
    response = server.call("/v1/analyze", POST, {"Origin": origin, "Content-Type": "text/plain"})
    assert response.status == 403
    assert response.getheader("Access-Control-Allow-Origin") is None


def test_a_trusted_name_and_a_trusted_site_are_let_in(own_server):
    for headers in ({"Host": "scores.example:8443"}, {"Origin": "https://scores.example"}):
        assert own_server.call("/v1/analyze", POST, headers).status == 200
    site = {"Origin": "https://forum.example"}
    asking = site | {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    for response in (
        own_server.call("/v1/analyze", headers=asking, method="OPTIONS", keyed=False),
        own_server.call("/v1/analyze", POST, site),
    ):
        assert response.status == 200
        assert response.getheader("Access-Control-Allow-Origin") == "https://forum.example"
    assert own_server.call("/v1/analyze", POST, {"Origin": "https://other.example"}).status == 403


def test_on_another_address_any_name_serves_until_some_are_given():
    Access("key", False, frozenset(), frozenset()).check_site(request_with("other.example"))
    named = Access("key", False, frozenset({"scores.example"}), frozenset())
    named.check_site(request_with("192.0.2.7:8080"))
    with pytest.raises(RequestError, match="Host"):
        named.check_site(request_with("other.example"))


@pytest.mark.parametrize(
    ("query", "headers", "status"),
    [
        ("", {"Authorization": "bearer s3cret+key"}, 200),
        ("", {"X-Goog-Api-Key": "s3cret+key"}, 200),
        ("?key=s3cret%2Bkey", {}, 200),
        ("?key=s3cret+key", {}, 200),
        ("", {}, 401),
        ("?key=", {}, 401),
        ("?key=s3cret", {}, 401),
        ("?key=%ff%c3%a9", {"Authorization": "Bearer é"}, 401),
    ],
)
def test_the_key_may_come_in_a_header_or_the_query(own_server, query, headers, status):
    assert own_server.call(f"/v1/analyze{query}", POST, headers, keyed=False).status == status


def test_only_the_health_check_the_page_and_the_descriptions_need_no_key(own_server):
    paths = own_server.call("/openapi.json", keyed=False).json["paths"]
    statuses = {
        path: own_server.call(path, {} if "post" in methods else None, keyed=False).status
        for path, methods in paths.items()
    }
    assert statuses == dict.fromkeys(paths, 401) | {"/health": 200}


def test_no_post_and_no_key_reaches_the_log_or_the_metrics(own_server):
    key = f"?key={own_server.key}"
    own_server.call(f"/v1/analyze{key}", {"text": "private words"})
    own_server.call(f"/v1alpha1/comments:analyze{key}", b'{"comment": private words')
    own_server.call(f"/private-words{key}")
    with own_server.connect() as client:
        client.sendall(f"POST /{key} private words\r\n\r\n".encode())
        assert b" 400 " in client.recv(100)
    written = own_server.log.read_text() + own_server.call("/metrics").content.decode()
    assert "private" not in written
    assert "s3cret" not in written
    assert "Traceback" not in written


def test_a_failure_is_logged_without_its_message(caplog):
    post = "private words"

    async def failing(request):
        raise KeyError(post)

    gate = Gate(Access(None, True, frozenset(), frozenset()), Metrics([], None))
    response = asyncio.run(gate.around("/path", failing, True)(request_with("localhost")))
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert "private" not in caplog.text + response.body.decode()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "OFFENSEVAL_KEY"),
        (["--host", "0.0.0.0", "--key", " "], "no spaces"),
        (["--key", "k", "--no-key"], "not both"),
        (["--trust-origin", "*"], "such as https://"),
        (["--trust-host", "https://scores.example"], "such as scores"),
        (["--model", "missing.model", "--workers", "2"], "missing.model"),
    ],
)
def test_an_unsafe_or_mistaken_start_is_refused(options, message):
    result = CliRunner().invoke(main, ["--port", "0", *options], env={"OFFENSEVAL_KEY": ""})
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port}" in CliRunner().invoke(main, ["--port", port]).stderr
