"""spaCy's pipelines, downloaded from the conda-forge channel against pinned checksums."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import BinaryIO

from offenseval_features.exceptions import InputError
from offenseval_features.storage import cache_folder, cached, scratch_folder

CHANNEL = "conda-forge"
ATTEMPTS = 3
STALL_SECONDS = 30.0  # without a byte, after which an attempt fails; a slow line may take hours

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pipeline:
    """One pinned build of a spaCy pipeline."""

    name: str
    version: str
    sha256: str

    @property
    def label(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def archive(self) -> str:
        return f"spacy-model-{self.label}-pyhd8ed1ab_0.conda"


PARSER = Pipeline(
    "en_core_web_sm", "3.8.0", "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"
)
PARSERS = {
    "en": PARSER,
    "de": Pipeline(
        "de_core_news_sm",
        "3.8.0",
        "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc",
    ),
}
VECTORS = {
    "glove": Pipeline(
        "en_core_web_lg",
        "3.8.0",
        "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    ),
    "word2vec": Pipeline(
        "en_core_web_lg",
        "3.5.0",
        "af4d17dd75474f9adabffac728cc0e6a96cd86d98fa84a65cf4f5b93ecd1c04a",
    ),
    "glove-small": Pipeline(
        "en_core_web_md",
        "3.8.0",
        "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    ),
    "word2vec-small": Pipeline(
        "en_core_web_md",
        "3.5.0",
        "6db2cd6708b30f05ebb1ca771bb0279cf72bce163cedb0f54b17c16c9b7076ce",
    ),
}


def pipeline_folder(pipeline: Pipeline = PARSER) -> Path:
    """Return a folder that `spacy.load` reads, downloading the pipeline on first use."""

    def keep(path: Path) -> None:
        with unpacked(pipeline) as folder:
            shutil.copytree(folder, path)

    return _installed(pipeline) or cached("pipelines", pipeline.label, keep)


@contextmanager
def unpacked(pipeline: Pipeline) -> Iterator[Path]:
    """Yield the pipeline's folder. What had to be downloaded is removed afterwards."""
    if folder := _installed(pipeline):
        yield folder
        return
    from rattler.package_streaming import extract

    supplied = cache_folder("downloads") / pipeline.archive
    with scratch_folder(supplied.parent) as scratch:
        archive = supplied if supplied.exists() else Path(scratch, pipeline.archive)
        if archive != supplied:
            _download(pipeline, archive, supplied)
        if file_checksum(archive) != pipeline.sha256:
            cure = f"Delete {supplied} and try again" if archive == supplied else "Try again"
            raise InputError(f"{pipeline.archive} does not have its pinned checksum. {cure}.")
        extract(archive, Path(scratch, "package"))
        yield Path(scratch, "package", "site-packages", pipeline.name, pipeline.label)


def file_checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _installed(pipeline: Pipeline) -> Path | None:
    """Return the folder of an installed copy. Other versions hold other weights and vectors."""
    try:
        package = metadata.distribution(pipeline.name)
    except metadata.PackageNotFoundError:
        return None
    folder = Path(str(package.locate_file(f"{pipeline.name}/{pipeline.label}")))
    return folder if package.version == pipeline.version and folder.is_dir() else None


def _download(pipeline: Pipeline, archive: Path, supplied: Path) -> None:
    import asyncio

    from rattler.exceptions import GatewayError

    log.info("Downloading spaCy's %s, once.", pipeline.label)
    # A thread of its own, because a notebook already runs an event loop in this one.
    loop = asyncio.new_event_loop()
    task = loop.create_task(_fetch(pipeline, archive))
    try:
        with closing(loop), ThreadPoolExecutor(1) as thread:
            try:
                future = thread.submit(loop.run_until_complete, task)
                while wait([future], 0.2).not_done:  # on Windows, Ctrl-C ends no endless wait
                    pass
            finally:
                loop.call_soon_threadsafe(task.cancel)
        future.result()
    except (GatewayError, LookupError, OSError, RuntimeError) as error:
        reason = (str(error) or "the server stopped answering").splitlines()[0].rstrip(".")
        raise InputError(
            f"spaCy's {pipeline.label} is not in the cache and could not be downloaded "
            f"({reason}). Run `offenseval fetch` when online, or get {pipeline.archive} from "
            f"{CHANNEL}'s noarch packages and put it in {supplied.parent}."
        ) from error


async def _fetch(pipeline: Pipeline, archive: Path) -> None:
    import asyncio

    from rattler import Gateway

    wanted = f"spacy-model-{pipeline.name} =={pipeline.version}"
    gateway = Gateway(cache_dir=cache_folder("downloads", "index"))  # it retries by itself
    query = gateway.query([CHANNEL], ["noarch"], [wanted], recursive=False)
    found = await asyncio.wait_for(query, ATTEMPTS * STALL_SECONDS)
    builds = [build for source in found for build in source if build.file_name == pipeline.archive]
    if not builds:
        raise LookupError("the channel does not list it")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with archive.open("wb", buffering=0) as file:
                return await _stream(builds[0].url, builds[0].size, pipeline.label, file)
        except (OSError, RuntimeError):
            if attempt == ATTEMPTS:
                raise
            await asyncio.sleep(attempt * STALL_SECONDS / 60)


async def _stream(url: str, size: int | None, label: str, file: BinaryIO) -> None:
    """Download `url` to `file`. rattler's own timeout would limit the whole transfer."""
    import asyncio

    from rattler import Client
    from rattler.package_streaming import download_to_writer
    from tqdm import tqdm

    with tqdm.wrapattr(file, "write", size, desc=label, leave=False, disable=None) as bar:
        transfer = asyncio.ensure_future(download_to_writer(Client(), url, bar))
        try:
            while not transfer.done():
                before = file.tell()
                await asyncio.wait([transfer], timeout=STALL_SECONDS)
                if not transfer.done() and file.tell() == before:
                    raise TimeoutError
        finally:
            transfer.cancel()
            await asyncio.wait([transfer])
        transfer.result()
