"""Download OLID and the 2020 paper's development sets from pinned public copies."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from offenseval.data import official
from offenseval_features.exceptions import InputError
from offenseval_features.storage import atomic

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Copy:
    """Files at one commit of a repository, each with its SHA-256 once its lines end in LF."""

    credit: str
    repository: str
    commit: str
    checksums: Mapping[str, str]


COPIES = {
    "olid": Copy(
        "OLID v1.0, Zampieri et al. 2019",
        "idontflow/OLID",
        "66fa62b22d57965986884d6b1491da2aed452f07",
        {
            "olid-training-v1.0.tsv": (
                "907e186e75876f1a77aeff72c97c988bdcd533493926567f7206da6f82f45ae9"
            ),
            "testset-levela.tsv": (
                "6ba3269424e3373fc8bb9fc05c884a4545c7699c8a1386bbf5b282478af238a9"
            ),
            "testset-levelb.tsv": (
                "7167f57e53b72659aebbb35aa2387174c5f64bd47cf3073742d7b0a5c731fd9b"
            ),
            "testset-levelc.tsv": (
                "f73f5db4c742486e1a2ad6dc1c72477120a21031ccc36204216b8b8dcc655be1"
            ),
            "labels-levela.csv": "81e61a1d5eff67b048d8ae3fd8b5a6bcc7259c7e05a2ddfd1ca62d77f3e48626",
            "labels-levelb.csv": "aba4e0734de45c741020cae84f4496c29bc78efcf3f89aecd358baf2a22dda6f",
            "labels-levelc.csv": "8a25b14823b451ebd3565c3a04f2a51c70394f8a35cac2a8748fee76f2186d7c",
        },
    ),
    "development": Copy(
        "labelled by Jared Fromknecht, for Fromknecht and Palmer 2020",
        "jmfromkn/Offenseval_Code",
        "d7703d1fab6e4b319d88945a8cbebdd926c6a005",
        {
            "hand_annotated_data/task_a/ThresholdGold.tsv": (
                "30611ef14fee1b67770169fa2245e6953e3c37c13994cae61bb1d81e068d52df"
            ),
            "hand_annotated_data/task_b/ThresholdGold_TaskB.tsv": (
                "66bebe8e40601e3705e6bff5f52a067357bba0fac52f5f04031532c8892903ca"
            ),
        },
    ),
}


def download(name: str, mirror: str = GITHUB) -> Path:
    """Return the folder of a data set in the cache, getting each file that is missing or wrong."""
    copy = COPIES[name]
    folder = official.fetched_folder() / name
    folder.mkdir(exist_ok=True)
    for source, checksum in copy.checksums.items():
        path = folder / Path(source).name
        if path.exists() and _checksum(path) == checksum:
            continue
        url = f"{mirror.rstrip('/')}/{copy.repository}/{copy.commit}/{source}"
        with atomic(path) as partial:
            _get(url, partial, folder)
            if _checksum(partial) != checksum:
                raise InputError(
                    f"{url} does not have its pinned checksum, so it was not kept. Try again, or "
                    f"put the original in {folder}."
                )
    return folder


def _checksum(path: Path) -> str:
    # Git changes line ends between systems, and the reader takes either kind.
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _get(url: str, path: Path, folder: Path) -> None:
    import requests
    from requests.adapters import HTTPAdapter, Retry  # type: ignore[attr-defined]

    retry = Retry(2, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503, 504))
    retry.raise_on_status = retry.respect_retry_after_header = False
    try:
        with requests.Session() as session:
            session.mount(url, HTTPAdapter(max_retries=retry))
            response = session.get(url, timeout=30)
        response.raise_for_status()
        path.write_bytes(response.content)
    except requests.RequestException as error:
        status = None if error.response is None else error.response.status_code
        reason = f"the server answered {status}" if status else "no connection"
        raise InputError(
            f"{path.name} is not in the cache and could not be downloaded from {url} ({reason}). "
            f"Try again when online, or get the file elsewhere and put it in {folder} or under "
            "the folder that you give to --data."
        ) from error
