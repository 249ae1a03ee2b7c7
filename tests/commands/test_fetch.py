import hashlib
import json
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from offenseval import fetch
from offenseval.data import official
from offenseval.data.download import COPIES, Copy
from offenseval.data.sources import Sources

NAME = "olid-training-v1.0.tsv"
CONTENT = b"id\ttweet\tsubtask_a\n81\tgood\tNOT\n82\tbad\tOFF\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve a folder on loopback. Returns the folder, and a function that fetches from it."""
    (tmp_path / "cache/data").mkdir(parents=True)
    monkeypatch.setattr(official, "fetched_folder", lambda: tmp_path / "cache/data")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()

        def run(*parts, port=http.server_port):
            arguments = [*parts, "--format=json", f"--mirror=http://127.0.0.1:{port}"]
            return CliRunner().invoke(fetch.main, arguments)

        yield tmp_path / "site", run
        http.shutdown()


@pytest.fixture
def served(server, monkeypatch):
    checksums = {NAME: hashlib.sha256(CONTENT).hexdigest()}
    monkeypatch.setitem(COPIES, "olid", Copy("credit", "a/b", "c0ffee", checksums))
    path = server[0] / "a/b/c0ffee" / NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    return path


def test_fetched_data_is_found_by_studies_and_fetched_once(server, served):
    assert json.loads(server[1]("olid").stdout)[0]["part"] == "olid"
    assert Sources().training("A").name == "OLID"
    served.unlink()
    assert server[1]("olid").exit_code == 0


def test_a_busy_server_is_asked_again(server, served, monkeypatch):
    answers = [lambda request: request.send_error(503), SimpleHTTPRequestHandler.do_GET]
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", lambda request: answers.pop(0)(request))
    assert (server[1]("olid").exit_code, answers) == (0, [])


def test_a_damaged_copy_in_the_cache_is_replaced(server, served, tmp_path):
    server[1]("olid")
    (path := tmp_path / "cache/data/olid" / NAME).write_bytes(CONTENT[:-5])
    server[1]("olid")
    assert path.read_bytes() == CONTENT


def test_a_file_with_the_wrong_checksum_is_not_kept(server, served, tmp_path):
    served.write_bytes(CONTENT + b"83\tadded\tOFF\n")
    result = server[1]("olid")
    assert (result.exit_code, list((tmp_path / "cache/data/olid").iterdir())) == (2, [])
    assert "pinned checksum" in result.stderr


def test_a_missing_part_does_not_stop_the_others(server, served):
    result = server[1]("development", "olid")
    assert result.exit_code == 2
    assert "the server answered 404" in result.stderr
    assert Sources().training("A").name == "OLID"


def test_offline_the_message_says_what_is_missing_and_where_to_put_it(server, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = server[1]("olid", port=deaf.getsockname()[1])
    assert result.exit_code == 2
    assert f"{NAME} is not in the cache" in result.stderr
    assert str(tmp_path / "cache/data/olid") in result.stderr


def test_the_pinned_checksums_are_those_of_the_real_files(server, real_data):
    for copy in COPIES.values():
        for source in copy.checksums:
            path = server[0] / copy.repository / copy.commit / source
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(next(real_data.rglob(path.name)))
    assert server[1]("olid", "development").exit_code == 0
    sources = Sources()
    assert len(sources.development("B", sources.training("B")).posts) == 350
    assert len(sources.olid_test("C").posts) == 213
