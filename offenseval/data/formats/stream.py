"""Open a file or pipe, and give its text as UTF-8 in blocks of whole lines.

Nothing here imports pandas or Arrow, so that `predict` can answer a pipe at once.
"""

import codecs
import gzip
import io
import json
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import MAX_POST_LENGTH

logger = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 20
MAX_ROW_BYTES = 16_000_000
ZIP_MAGIC = b"PK\x03\x04"


class Block(NamedTuple):
    """Whole lines, each with its line feed, and the number of the first."""

    data: bytes
    line: int


def ending(path: Path | str) -> str:
    """Return the ending that names a file's format: `csv` for `posts.CSV.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix[1:]


def place(source: object, number: int) -> str:
    """Name a line of a file, or a row where the format has no lines, for a message."""
    unit = "row" if ending(str(source)) in ("xlsx", "xlsm", "parquet", "json") else "line"
    return f"{source}, {unit} {number}"


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[io.BufferedReader, str]]:
    """Yield the bytes of a file, out of its gzip or its ZIP of one file, and their ending."""
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file.")
    try:
        with ExitStack() as stack:
            stream, kind = stack.enter_context(path.open("rb")), ending(path)
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = cast(io.BufferedReader, stack.enter_context(gzip.open(stream)))
            elif kind == "zip":
                archive = stack.enter_context(zipfile.ZipFile(stream))
                member = _only_member(archive, path)
                stream = cast(io.BufferedReader, stack.enter_context(archive.open(member)))
                kind = ending(member.filename)
            yield stream, kind
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Get it again.") from error


def _only_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(f"{path} holds {len(members)} files. Unpack it and give one of them.")
    if members[0].flag_bits & 1:
        raise InputError(f"{path} needs a password. Unpack it first.")
    return members[0]


def blocks(
    stream: io.BufferedIOBase, source: str, live: bool = False, limit: int = MAX_ROW_BYTES
) -> Iterator[Block]:
    """Yield a stream's lines in blocks. If `live`, yield whatever has arrived, without waiting."""
    line, rest, encoding = 1, bytearray(), ""
    for piece in _pieces(stream, source, live):
        end = piece.rfind(b"\n") + 1
        if len(rest) + (piece.find(b"\n") if end else len(piece)) > limit:
            raise too_long(source, line, limit)
        if not end:
            rest += piece
            continue
        data, rest = b"".join((rest, memoryview(piece)[:end])), bytearray(piece[end:])
        if not encoding and not data.isascii():
            encoding = _encoding(data, source)
        if encoding not in ("", "utf-8"):
            data = decode(Block(data, line), source, encoding).encode()
        yield Block(data, line)
        line += count(data, "\n")


def count(data: bytes, character: str) -> int:
    """Count an ASCII character, several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def too_long(source: str, line: int, limit: int = MAX_ROW_BYTES) -> InputError:
    """Return the refusal of a row that never ends."""
    return InputError(
        f"{source}, line {line}: the row passes the limit of {limit:,} bytes. Check that "
        "the file has a post a row, and that every quote is closed."
    )


def long_post(where: str, length: int) -> InputError:
    """Return the refusal of a post past the limit."""
    return InputError(
        f"{where}: the post has {length:,} characters, and the limit is {MAX_POST_LENGTH:,}. "
        "Split it."
    )


def decode(block: Block, source: str, encoding: str = "utf-8") -> str:
    """Return a block's text."""
    try:
        return block.data.decode(encoding)
    except UnicodeDecodeError as error:
        line = block.line + block.data.count(b"\n", 0, error.start)
        raise InputError(
            f"{source}, line {line}: the byte {block.data[error.start]:#x} is not {encoding}, "
            "though the text before it is. Save the whole file as UTF-8."
        ) from error


def split_lines(block: Block, source: str) -> list[str]:
    """Return a block's lines. Only a line feed ends one: posts may hold U+0085 or U+2028."""
    return decode(block, source).replace("\r\n", "\n").split("\n")[:-1]


def _encoding(data: bytes, source: str) -> str:
    """Name the encoding of the first line that is not ASCII."""
    from bs4.dammit import UnicodeDammit

    line = next(line for line in io.BytesIO(data) if not line.isascii())
    found = UnicodeDammit(line, user_encodings=["utf-8", "windows-1252"]).original_encoding
    if found != "utf-8":
        if b"\0" in data[:4096]:
            raise InputError(f"{source} is not text. Save it as CSV, JSON, Parquet or xlsx.")
        logger.info(
            f"{source} is not UTF-8: reading it as {found}. If it is not, save it as UTF-8."
        )
    return found or "utf-8"


def _pieces(stream: io.BufferedIOBase, source: str, live: bool) -> Iterator[bytes]:
    """Yield a stream's bytes with UTF-16 and old Mac line ends undone, ending in a line feed."""
    read = stream.read1 if live else stream.read
    piece = read(BLOCK_BYTES)
    # The JSON module's detector knows UTF-8, -16 and -32 by their marks or their zeros.
    encoding = json.detect_encoding(piece)
    wide = encoding in ("utf-16", "utf-32") or (
        b"\0" in piece[:2] and "\n".encode(encoding) in piece
    )
    decoder = codecs.getincrementaldecoder(encoding)() if wide else None
    mac, last = None, b"\n"
    while piece:
        final = not live and len(piece) < BLOCK_BYTES
        if decoder:
            try:
                piece = decoder.decode(piece).encode()
            except UnicodeError as error:
                raise InputError(f"{source} is damaged {encoding}. Save it as UTF-8.") from error
        if mac is None:
            piece = piece.removeprefix(codecs.BOM_UTF8)
            mac = bool(re.match(rb"[^\r\n]*\r[^\r\n]|[^\r\n]*\r\r[^\n]", piece))
            mac = mac and piece.count(b"\r") > piece.count(b"\n") and not piece.endswith(b"\n")
        if mac:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if final and piece and not piece.endswith(b"\n"):
            piece += b"\n"  # so that the last line is judged with the rest of its block
        yield piece
        last, piece = piece[-1:] or last, read(BLOCK_BYTES)
    if decoder and decoder.getstate()[0]:
        raise InputError(f"{source} ends in the middle of a character. Get it again.")
    if last != b"\n":
        yield b"\n"
