"""Open a file or pipe, and give its text as UTF-8 in blocks of whole lines, without pandas."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offenseval.data.formats.encoding import to_utf8
from offenseval_features.exceptions import InputError

BLOCK_BYTES = 1 << 20
MAX_ROW_BYTES = 16_000_000
MAX_JSON_BYTES = 500_000_000  # one JSON value is parsed whole; JSON Lines has no limit
COMPRESSED = r"\.(gz|bz2|xz|zstd?)$"
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda data: import_module("pyarrow").CompressedInputStream(data, "zstd"),
}


class Block(NamedTuple):
    """Whole lines, each with its line feed, and the number of the first."""

    data: bytes
    line: int


def ending(path: Path | str) -> str:
    """Return the ending that names a file's format: `csv` for `posts.CSV.gz`."""
    return Path(re.sub(COMPRESSED, "", str(path).lower())).suffix[1:]


def place(source: object, number: int) -> str:
    """Name a line of a file, or a row where the format has no lines, for a message."""
    unit = "row" if ending(str(source)) in ("xlsx", "xlsm", "parquet", "json") else "line"
    return f"{source}, {unit} {number}"


def name_of(path: Path | str) -> str:
    """Name a file for a message."""
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[io.BufferedReader, str]]:
    """Yield the bytes of a file, decompressed or out of its ZIP of one file, and their ending."""
    if not path.exists() and str(path) != "-":
        raise InputError(f"{path}: no such file. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file.")
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer if str(path) == "-" else path.open("rb", buffering=0)
            stream, kind = stack.enter_context(io.BufferedReader(stream)), ending(path)
            if kind == "zip":
                archive = stack.enter_context(zipfile.ZipFile(stream))
                member = _only_member(archive, path)
                stream, kind = stack.enter_context(archive.open(member)), ending(member.filename)
            for magic, decompress in _DECOMPRESSORS.items():
                if re.match(magic, stream.peek(10)):
                    stream = stack.enter_context(io.BufferedReader(decompress(stream)))
            yield stream, kind
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if isinstance(error, OSError) and error.errno:  # from the system, not a decompressor
            raise
        raise InputError(
            f"{path} is damaged or cut short ({error}). Unpack it yourself, or get it again."
        ) from error


def _only_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    """Return the one member that is neither a folder nor hidden."""
    members = [m for m in archive.infolist() if not re.search(r"/$|(^|/)\.[^/]*$", m.filename)]
    if len(members) != 1:
        raise InputError(f"{path} holds {len(members)} files. Unpack it and give one of them.")
    if members[0].flag_bits & 1:
        raise InputError(f"{path} needs a password. Unpack it first.")
    return members[0]


def blocks(
    stream: io.BufferedReader, source: str, live: bool = False, limit: int = MAX_ROW_BYTES
) -> Iterator[Block]:
    """Yield a stream's lines in blocks. If `live`, yield whatever has arrived, without waiting."""
    line, rest, mac = 1, bytearray(), None
    try:
        for piece in to_utf8(_pieces(stream, live), source):
            if mac is None:  # old Mac files end their lines in a carriage return alone
                piece = piece.removeprefix(codecs.BOM_UTF8)
                mac = bool(re.match(rb"[^\r\n]*+\r([^\r\n]|\r[^\n])", piece))
                mac = mac and piece.count(b"\r") > piece.count(b"\n") and piece[-1:] != b"\n"
            if mac:
                piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if not live and not stream.peek(1) and (piece or rest)[-1:] not in b"\n":
                piece += b"\n"  # so that the last line is judged with the rest of its block
            end = piece.rfind(b"\n") + 1
            if len(rest) + (piece.find(b"\n") if end else len(piece)) > limit:
                raise too_long(source, line, limit)
            if not end:
                rest += piece
                continue
            data, rest = b"".join((rest, memoryview(piece)[:end])), bytearray(piece[end:])
            yield Block(data, line)
            line += count(data, "\n")
    except UnicodeError as error:
        raise _undecodable(error, source, line) from error
    if rest:
        yield Block(bytes(rest + b"\n"), line)


def _pieces(stream: io.BufferedReader, live: bool) -> Iterator[bytes]:
    while piece := (stream.read1 if live else stream.read)(BLOCK_BYTES):
        # Finish the line, so that no character is cut in two before the encoding is guessed.
        yield piece + stream.readline(MAX_ROW_BYTES) if piece[-1] > 127 else piece


def count(data: bytes, character: str) -> int:
    """Count an ASCII character, several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def too_long(source: str, line: int, limit: int = MAX_ROW_BYTES) -> InputError:
    """Return the error for a row that is too long."""
    return InputError(
        f"{source}, line {line}: the row passes the limit of {limit:,} bytes. Check that "
        "the file has a post a row, and that every quote is closed."
    )


def decode(block: Block, source: str) -> str:
    """Return a block's text."""
    try:
        return block.data.decode()
    except UnicodeDecodeError as error:
        raise _undecodable(error, source, block.line) from error


def split_lines(block: Block, source: str) -> list[str]:
    """Return a block's lines. Only a line feed ends one: posts may hold U+0085 or U+2028."""
    return decode(block, source).replace("\r\n", "\n").split("\n")[:-1]


def _undecodable(error: UnicodeError, source: str, line: int) -> InputError:
    fault = str(error)
    if isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
        fault = f"the byte {error.object[error.start]:#x} cannot be read as text"
    return InputError(
        f"{source}, line {line}: {fault}. If the file is UTF-8, correct that line. If not, give "
        "--encoding cp1252 (Western), cp1251 (Cyrillic), cp1253 (Greek), cp1254 (Turkish), cp1256 "
        "(Arabic) or another."
    )
