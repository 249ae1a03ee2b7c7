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
from offenseval_features.storage import cache_folder, cached, is_intact, scratch_folder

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
# Each language's pipeline of medium size, which is the smallest that the channel has for most.
# Those of Chinese and Japanese need further libraries, and it lacks Russian and Ukrainian.
_CHECKSUMS = {
    "ca": "4a28d4e7fa766b642e6d09ba33c7ba422e3b565aa0f5e3fff62b25a22a6f1d0e",
    "da": "0b3bf4552567df6336f000f72794e5ade5431ac79932a81cde13301e2564c5df",
    "de": "c893399593b3beefb3feef6366c1f82a35cbaa3376f3045f6563d5039f91b1fc",
    "el": "d6824e2fa3f880f4277a032d2864022523de888d1f9bf95c27c9f8a87e0a90ea",
    "es": "d9326356f53a8dc9c140d7475989ccf737dc1e66748ad22fe51ea8f64fa26037",
    "fi": "800e82ff50de47c277de6b371b34bbbc051abe3d763a0cd7cdda585f869d48d8",
    "fr": "39a8d255a1a028cd8e29317a53837d66669e72609676aedfe171bcf4229d5cab",
    "hr": "bf00d120d886a17bc922446bfe9aa26df70537c7d5c5b68270e32743102b0962",
    "it": "a0d34cf1941398dd4f237e7cfeaef6e67b5ba597fc03bb97818e363a902cfdbe",
    "ko": "5cf4795b75fb4103dcf1e050ebd9364da05a8cdcc77729322bc69fa6a6d30248",
    "lt": "a921cb0fb214dd4b8639fd3c555f4b5482d607c83c0ced1a22f237d6567d6585",
    "mk": "6920d0702d676b96965d6a4f813ed788b34cdb91fdc13ad97c87d716b7454842",
    "nb": "7fd8bb1e0de8edaa79de0dd51cae52d70b94180e484964eba0cfb27344c09bad",
    "nl": "9294de0e292e9519d617381f803e26b7714388bd59ec19dcdb858833814f21d7",
    "pl": "09650ff6a671cf0bd5fd3bf3b60ea542a423967a7734576edbcb536af4347d3e",
    "pt": "deb8baca04613fa8492d3219fc59217801355dc63aa5f3b6f7bb5b635cee6569",
    "ro": "01334d06d22353da96ea1b4cdb3f529273e08b7efc5838400b9234a625238f35",
    "sl": "8a065e1dc1f98d2e15071fb58099cff19838f20b9d87f202c8ab9c70265ab86e",
    "sv": "e22f2b0f72d09c9a4c0c649181b868e45c1921ff0a6547a52ca904d38e2cb921",
}
PARSERS = {"en": PARSER} | {
    code: Pipeline(f"{code}_core_news_md", "3.8.0", sha256) for code, sha256 in _CHECKSUMS.items()
}
_WITHOUT_WORDS = ("en", "fi", "hr", "ko", "sl", "sv")  # no vectors, or those of hashed n-grams
FOREIGN_VECTORS = {own.name: own for code, own in PARSERS.items() if code not in _WITHOUT_WORDS}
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


def vectors_for(language: str) -> str | None:
    """Return the name of the word vectors in the pipeline of a language other than English.

    >>> vectors_for("da"), vectors_for("tr")
    ('da_core_news_md', None)
    """
    name = PARSERS[language].name if language in PARSERS else None
    return name if name in FOREIGN_VECTORS else None


def pipeline_folder(pipeline: Pipeline = PARSER) -> Path:
    """Return a folder that `spacy.load` reads, downloading the pipeline on first use."""

    def keep(path: Path) -> None:
        with unpacked(pipeline) as folder:
            shutil.copytree(folder, path)

    return _installed(pipeline) or cached("pipelines", pipeline.label, keep)


@contextmanager
def unpacked(pipeline: Pipeline) -> Iterator[Path]:
    """Yield the pipeline's folder. What had to be downloaded is removed afterwards."""
    kept = cache_folder("pipelines") / pipeline.label
    if folder := _installed(pipeline) or (kept if is_intact(kept) else None):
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
                while wait([future], 0.2).not_done:  # on Windows, Ctrl-C needs a timeout
                    pass
            finally:
                loop.call_soon_threadsafe(task.cancel)
        future.result()
    except (GatewayError, LookupError, OSError, RuntimeError) as error:
        reason = (str(error) or "the server stopped answering").splitlines()[0].rstrip(".")
        raise InputError(
            f"spaCy's {pipeline.label} is not in the cache and could not be downloaded "
            f"({reason}). Run this again when online, or get {pipeline.archive} from "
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
