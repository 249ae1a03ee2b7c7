"""Slow clients, large bodies, metrics, signals and workers."""

import asyncio
import json
import signal
import socket
import subprocess
import sys
from http.client import HTTPResponse

import psutil
import pytest
import uvicorn
from prometheus_client.parser import text_string_to_metric_families
from starlette.responses import Response

from offenseval.server import limits
from offenseval.server.connection import Connection
from offenseval.server.metrics import Metrics
from offenseval.server.scheduler import Scheduler

BODY = b'{"text": "you absolute m0r0n"}'


def head(*headers, length=None):
    lines = ["POST /v1/analyze HTTP/1.1", "Host: localhost", *headers]
    lines += [f"Content-Length: {length}"] if length else []
    return "\r\n".join([*lines, "", ""]).encode()


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response.status, response.read()


def samples(text):
    return {
        (sample.name.removeprefix("offenseval_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text.decode())
        for sample in family.samples
    }


def test_a_body_declared_too_large_is_refused_before_it_is_sent(server):
    with server.connect() as client:
        client.sendall(head(length=limits.BODY_BYTES + 1))
        assert answer(client)[0] == 413


def test_a_body_in_chunks_is_refused_before_its_end(server):
    with server.connect() as client:
        client.sendall(head("Transfer-Encoding: chunked"))
        client.sendall(b"%x\r\n%b\r\n" % (limits.BODY_BYTES + 1, b" " * (limits.BODY_BYTES + 1)))
        assert answer(client)[0] == 413


def test_headers_are_refused_past_their_limit(server):
    with server.connect() as client:
        client.sendall(b"GET / HTTP/1.1\r\nCookie: ".ljust(limits.HEADER_BYTES + 1, b"a"))
        assert answer(client)[0] == 400


def test_an_offer_of_http2_is_passed_over(server):
    offer = "Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AAEAAEAA", "Upgrade: h2c"
    with server.connect() as client:
        for _ in range(2):
            client.sendall(head(*offer, length=len(BODY)) + BODY)
            assert json.loads(answer(client)[1])["label"] == "OFF"


def test_a_slow_client_holds_up_no_one_and_may_hang_up(server):
    with server.connect() as slow, server.connect() as leaving:
        for client in (slow, leaving):
            client.sendall(head(length=len(BODY)) + BODY[:9])
        leaving.close()
        assert server.call("/v1/analyze", BODY).status == 200
        slow.sendall(BODY[9:])
        assert answer(slow)[0] == 200
    assert "Disconnect" not in server.log.read_text()


@pytest.mark.parametrize("sent", [b"", b"GET / HT", head(length=9) + b"{"])
def test_a_client_that_never_finishes_is_dropped(monkeypatch, sent):
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 0.05)

    async def app(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        await Response()(scope, receive, send)

    async def try_it():
        config = uvicorn.Config(app, http=Connection, ws="none", lifespan="off", log_config=None)
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            running = asyncio.create_task(server.serve([listener]))
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writer.write(sent)
            received = await asyncio.wait_for(reader.read(), 60)
            writer.close()
            server.should_exit = True
            await running
        return received

    assert asyncio.run(try_it()) == b""


class Recording:
    def __init__(self):
        self.calls = []

    def analyze(self, texts):
        self.calls.append(texts)
        return [{"text": text} for text in texts]


def test_posts_that_arrive_together_share_a_call_and_overtake_large_batches():
    scoring, large = Recording(), ["x" * 100] * 5_000

    async def requests():
        scheduler = Scheduler()
        batches = [scheduler.in_turns(scoring.analyze, large) for _ in range(5)]
        return await asyncio.gather(*batches, *(scheduler.analyze(scoring, text) for text in "ab"))

    *batches, a, b = asyncio.run(requests())
    assert (a, b) == ({"text": "a"}, {"text": "b"})
    assert scoring.calls[1] == ["a", "b"]
    assert len(scoring.calls[0]) < 100
    assert [sum(map(len, parts)) for parts in batches] == [5_000] * 5


def test_metrics_add_up_the_workers_and_skip_missing_scores(tmp_path):
    first, second = (Metrics(["probability", "threat"], tmp_path) for _ in range(2))
    first.count_posts([{"label": "OFF", "language": "en", "probability": 0.9, "threat": 0.25}])
    first.count_request("/v1/analyze", 200, 0.002)
    first.render()
    second.count_posts([{"label": "NOT", "language": "de", "probability": 0.1, "threat": None}] * 2)
    second.count_request("/v1/analyze", 200, 20.0)
    expected = {
        ("requests_total", "/v1/analyze", "200"): 2,
        ("posts_total", "OFF", "en"): 1,
        ("posts_total", "NOT", "de"): 2,
        ("request_seconds_bucket", "/v1/analyze", "0.001"): 0,
        ("request_seconds_bucket", "/v1/analyze", "10.0"): 1,
        ("request_seconds_count", "/v1/analyze"): 2,
        ("request_seconds_sum", "/v1/analyze"): 20.002,
        ("score_bucket", "0.05", "probability"): 0,
        ("score_bucket", "0.1", "probability"): 2,
        ("score_bucket", "0.9", "probability"): 3,
        ("score_count", "threat"): 1,
        ("score_sum", "probability"): 1.1,
    }
    found = samples(second.render())
    assert {key: found[key] for key in expected} == pytest.approx(expected)


def test_every_interface_counts_its_posts(server):
    before = samples(server.call("/metrics").content)
    server.call("/v1/analyze", BODY)
    server.call("/v1/batch", {"texts": ["one", "two"], "mask": True})
    asked = {"comment": {"text": "One. Two."}, "requestedAttributes": {"TOXICITY": {}}}
    server.call("/v1alpha1/comments:analyze", asked | {"spanAnnotations": True})
    after = samples(server.call("/metrics").content)
    assert after["score_count", "probability"] - before.get(("score_count", "probability"), 0) == 4


def test_nothing_is_left_to_compile_once_a_worker_can_listen():
    program = """if True:
        from offenseval.server import access, app, scoring
        from offenseval_features.text.compiling import Kernel
        Kernel._prepare = None  # which would compile in the background
        served = scoring.Scoring()
        app.create_app(served, access.Access(None, True, frozenset(), frozenset()))
        served.analyze(["hello 👋 #SomeTag", "you f u c k i n g 1d10t"])
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def is_refusing(server):
    try:
        server.connect().close()
    except ConnectionError:
        return True
    return False


def begin_request(client):
    client.sendall(head("Expect: 100-continue", length=len(BODY)))
    assert b"100 Continue" in client.recv(100)


def test_sigterm_finishes_the_request_in_hand(serving, eventually):
    with serving() as server, server.connect() as client:
        begin_request(client)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: is_refusing(server))
        client.sendall(BODY)
        assert answer(client)[0] == 200
        assert server.process.wait(60) == 0
    assert "Traceback" not in server.log.read_text()


def test_a_killed_worker_is_replaced_and_none_outlives_the_supervisor(serving, eventually):
    def workers():
        children = psutil.Process(server.process.pid).children()
        return {child for child in children if "--multiprocessing-fork" in cmdline(child)}

    def cmdline(process):
        try:
            return process.cmdline()
        except psutil.NoSuchProcess:
            return []

    def answered():
        found = samples(server.call("/metrics").content)
        return found.get(("requests_total", "/v1/analyze", "200"))

    with serving("--workers", 2) as server:
        first, second = workers()
        for killed in (first, second):
            killed.kill()
            eventually(lambda: killed not in workers() and len(workers()) == 2)  # noqa: B023
        assert [server.call("/v1/analyze", BODY).status for _ in range(20)] == [200] * 20
        eventually(lambda: answered() == 20)

        server.process.kill()
        eventually(lambda: is_refusing(server))
