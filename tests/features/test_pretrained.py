import _thread
import asyncio
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pytest

from offenseval_features.exceptions import InputError
from offenseval_features.parsing import pretrained
from offenseval_features.parsing.pretrained import Pipeline, pipeline_folder


def conda_archive(files):
    def tarred(members):
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w") as tar:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        return pa.compress(data.getvalue(), "zstd", asbytes=True)

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        archive.writestr("info-toy.tar.zst", tarred({"info/index.json": b"{}"}))
        archive.writestr("pkg-toy.tar.zst", tarred(files))
    return data.getvalue()


ARCHIVE = conda_archive({"site-packages/toy/toy-1.0/meta.json": b"weights"})
TOY = Pipeline("toy", "1.0", hashlib.sha256(ARCHIVE).hexdigest())


@pytest.fixture
def faults():
    """What the server does to each request for the archive in turn, in place of answering it."""
    return []


@pytest.fixture
def channel(tmp_path, monkeypatch, faults):
    """A channel on loopback that has the toy pipeline. Yields its folder of packages."""
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    noarch = tmp_path / "site" / "channel" / "noarch"
    noarch.mkdir(parents=True)
    (noarch / TOY.archive).write_bytes(ARCHIVE)
    build = {"name": "spacy-model-toy", "version": "1.0", "build": "pyhd8ed1ab_0"}
    build |= {"build_number": 0, "depends": [], "size": len(ARCHIVE)}
    (noarch / "repodata.json").write_text(json.dumps({"packages.conda": {TOY.archive: build}}))
    monkeypatch.setattr(pretrained, "STALL_SECONDS", 3)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            (faults.pop(0) if faults and self.path.endswith(".conda") else answer)(self)

    answer = SimpleHTTPRequestHandler.do_GET
    handler = partial(Handler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(pretrained, "CHANNEL", f"http://127.0.0.1:{http.server_port}/channel")
        yield noarch
        http.shutdown()


def test_a_pipeline_is_downloaded_once(channel):
    assert (pipeline_folder(TOY) / "meta.json").read_bytes() == b"weights"
    (channel / TOY.archive).unlink()
    assert (pipeline_folder(TOY) / "meta.json").read_bytes() == b"weights"


def overloaded(request):
    request.send_error(503)


def cut_short(request):
    request.send_response(200)
    request.send_header("Content-Length", len(ARCHIVE))
    request.end_headers()
    request.wfile.write(ARCHIVE[:10])


def stalled(request):
    cut_short(request)
    request.rfile.read()  # until the client hangs up


@pytest.mark.parametrize("fault", [overloaded, cut_short, stalled])
def test_a_download_that_fails_is_tried_again(channel, faults, monkeypatch, fault):
    monkeypatch.setattr(pretrained, "STALL_SECONDS", 1)
    faults.append(fault)
    assert (pipeline_folder(TOY) / "meta.json").read_bytes() == b"weights"
    assert not faults


def test_ctrl_c_ends_a_download_and_its_connection(channel, faults, tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "STALL_SECONDS", 1000)
    hung_up = threading.Event()
    faults.append(lambda request: (_thread.interrupt_main(), stalled(request), hung_up.set()))
    with pytest.raises(KeyboardInterrupt):
        pipeline_folder(TOY)
    assert hung_up.wait(60)
    assert not list((tmp_path / "cache").rglob(".partial-*"))


def test_a_download_works_inside_a_running_event_loop(channel):
    async def notebook_cell():
        return pipeline_folder(TOY)

    assert asyncio.run(notebook_cell()).is_dir()


def test_a_wrong_checksum_leaves_nothing_in_the_cache(channel, tmp_path):
    with pytest.raises(InputError, match="pinned checksum"):
        pipeline_folder(replace(TOY, sha256="0" * 64))
    assert not list((tmp_path / "cache").rglob("meta.json"))
    assert not list((tmp_path / "cache").rglob("*.conda"))


@pytest.mark.parametrize("lost", ["repodata.json", TOY.archive])
def test_a_failed_download_says_how_to_supply_the_archive(channel, tmp_path, lost):
    (channel / lost).unlink()
    with pytest.raises(InputError, match=r"toy-1\.0 is not in the cache") as raised:
        pipeline_folder(TOY)
    folder = tmp_path / "cache" / "downloads"
    assert TOY.archive in str(raised.value) and str(folder) in str(raised.value)
    (folder / TOY.archive).write_bytes(ARCHIVE)
    assert (pipeline_folder(TOY) / "meta.json").read_bytes() == b"weights"


@pytest.mark.parametrize(("version", "content"), [("1.0", b"installed"), ("0.9", b"weights")])
def test_an_installed_pipeline_serves_only_in_the_pinned_version(
    channel, tmp_path, monkeypatch, version, content
):
    site = tmp_path / "site-packages"
    (folder := site / "toy" / f"toy-{version}").mkdir(parents=True)
    (folder / "meta.json").write_bytes(b"installed")
    (record := site / f"toy-{version}.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: toy\nVersion: {version}\n")
    monkeypatch.syspath_prepend(site)
    assert (pipeline_folder(TOY) / "meta.json").read_bytes() == content
