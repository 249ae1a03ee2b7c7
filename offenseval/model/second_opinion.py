"""Ask py3langid about a post whose words the lists mostly lack.

The lists cover some thirty languages, so they take Marathi for Hindi and Azerbaijani for Turkish.
py3langid knows 139, but takes half a second to load and is less sure of short, informal posts.
"""

import warnings
from functools import cache
from typing import Any

from offenseval.model.english import ENGLISH

LEAST_CONFIDENCE = 0.9
LENGTH = 1_000  # characters that it reads
SAME = {"ary": "ar", "arz": "ar", "grc": "el"}  # dialects that a shipped model reads
NO_LANGUAGE = "zxx"


def second_opinion(text: str, language: str) -> str:
    """Return the code of a post's language: that which the lists suggest, or a surer one."""
    # It does not know Hindi in Latin letters.
    if language == "hi" and not any("\u0900" <= letter <= "\u097f" for letter in text[:LENGTH]):
        return language
    if (identifier := load_identifier()) is None:
        return language
    code, confidence = identifier.classify(text[:LENGTH].encode(errors="replace"))
    sure = confidence >= LEAST_CONFIDENCE and code not in (ENGLISH, NO_LANGUAGE)
    return str(SAME.get(code, code)) if sure else language


@cache
def load_identifier() -> Any:
    """Return py3langid's identifier, or None if it has no temporary folder to unpack into."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError as error:
        warnings.warn(f"Rarer languages may be taken for their neighbours: {error}", stacklevel=1)
        return None
