"""Turn a file's bytes into UTF-8. chardet names the encoding, unless the user has."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from offenseval_features.exceptions import InputError

_WESTERN = "cp1252"
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
# chardet confuses these with each other, so a file in one of them needs --encoding.
_REFUSED = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "gbk", "mac-roman")
# What chardet may take for Western text: Turkish letters, and the remains of damaged UTF-8.
_TURKISH = rb"[\xd0\xdd\xde\xf0\xfd\xfe]"
_UTF8 = rb"[\xc2-\xc5\xce-\xd1\xd7-\xd9][\x80-\xbf]|[\xe0-\xef](?![\x85\xa0])[\x80-\xbf]{2}"
_starts_wide = re.compile(rb"\xff\xfe|\xfe\xff|.?\0.\0|[^\n]*+((?<=\0)\n|\n\0)").match
_named: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def using_encoding(encoding: str | None) -> Iterator[None]:
    """Inside this block, read the text files that are not UTF-8 or UTF-16 as `encoding`."""
    token = _named.set(_codec(encoding) if encoding else _named.get())
    try:
        yield
    finally:
        _named.reset(token)


def to_utf8(pieces: Iterable[bytes], source: str) -> Iterator[bytes]:
    """Yield a file's pieces as UTF-8. Bytes that are in doubt raise `UnicodeDecodeError`."""
    named, decoder, settled = _named.get(), None, False
    for number, piece in enumerate(pieces):
        wide = not number and bool(_starts_wide(piece))
        if not settled and (wide or not piece.isascii() or (named and b"\x1b" in piece)):
            found = _encoding(piece, source, named, wide)
            decoder = codecs.getincrementaldecoder(found)() if found else None
            settled = found != _WESTERN or bool(named)  # a guess is checked on every piece
        yield decoder.decode(piece).encode() if decoder else piece
    if decoder:
        yield decoder.decode(b"", final=True).encode()


def _encoding(piece: bytes, source: str, named: str | None, wide: bool) -> str | None:
    """Return the codec to read with, or None for valid UTF-8. In doubt, it is strict UTF-8."""
    with suppress(UnicodeDecodeError):
        if not wide and not codecs.utf_8_decode(piece)[0].isascii():
            return None
    if named and (not wide or named.startswith(("utf-16", "utf-32"))):
        return named
    import chardet

    sample = piece if wide else b"\n".join(x for x in piece.splitlines() if not x.isascii())
    guess = chardet.detect(sample, include_encodings=("utf-8", _WESTERN, *_WIDE, *_REFUSED))
    if guess["encoding"] is None:
        raise InputError(f"{source} is not text, or needs --encoding. Save it as CSV or xlsx.")
    if (found := _codec(guess["encoding"])) in _WIDE:
        return found
    western = sample.decode(found, "replace") == sample.decode(_WESTERN, "replace")
    return _WESTERN if western and not re.search(_TURKISH + b"|" + _UTF8, sample) else "utf-8"


def _codec(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), codecs.lookup(name).name).encoding  # no base64, say
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no encoding {name!r}. Give one such as cp1253.") from error
