"""Ask py3langid about a post whose words the lists mostly lack.

The lists cover some thirty languages, so they take Marathi for Hindi and Azerbaijani for Turkish.
py3langid knows 139, but takes half a second to load and is less sure of short, informal posts.
"""

import lzma
import shutil
import tempfile
import warnings
import zipfile
from functools import cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from offenseval.model.english import ENGLISH

LEAST_CONFIDENCE = 0.9
LENGTH = 1_000  # characters that it reads
SAME = {"ary": "ar", "arz": "ar", "grc": "el"}  # dialects that a shipped model reads
NO_LANGUAGE = "zxx"
ARRAYS = ("ptc", "pc", "classes", "nextmove", "nextmove_row", "out_feat")  # in its model file


def second_opinion(text: str, language: str) -> str:
    """Return the code of a post's language: that which the lists suggest, or a surer one."""
    # py3langid does not know Hindi in Latin letters.
    if language == "hi" and not any("\u0900" <= letter <= "\u097f" for letter in text[:LENGTH]):
        return language
    if (identifier := load_identifier()) is None:
        return language
    code, confidence = identifier.classify(text[:LENGTH].encode(errors="replace"))
    sure = confidence >= LEAST_CONFIDENCE and code not in (ENGLISH, NO_LANGUAGE)
    return str(SAME.get(code, code)) if sure else language


@cache
def load_identifier() -> Any:
    """Return py3langid's identifier, or None if it has no temporary folder to unpack into.

    Its own loader takes over 100 MB of memory. Here only the parts that posts need are read in.
    """
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    try:
        with lzma.open(MODEL_DIR / MODEL_FILE) as packed, tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(packed, unpacked)
            archive = zipfile.ZipFile(unpacked)
            arrays = {name: _mapped(archive.open(f"{name}.npy")) for name in ARRAYS}
    except (OSError, KeyError) as error:
        warnings.warn(f"Rarer languages may be taken for their neighbours: {error}", stacklevel=1)
        return None
    scores, priors, codes, moves, rows, features = arrays.values()
    automaton = moves.data, features.data
    return LanguageIdentifier(
        scores, priors, codes.tolist(), *automaton, norm_probs=True, tk_row=rows.data
    )


def _mapped(stream: IO[bytes]) -> NDArray[Any]:
    """Return the array of an .npy stream, mapped from a temporary file."""
    np.lib.format.read_magic(stream)
    shape, by_column, kind = np.lib.format.read_array_header_1_0(stream)
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(stream, file)
        file.flush()
        return np.asarray(np.memmap(file, kind, "r", shape=shape, order="F" if by_column else "C"))
