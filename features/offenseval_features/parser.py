"""Parse posts with spaCy, into four bytes a token."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from offenseval_features.pretrained import pipeline_folder

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# Each field is an index into the labels of the same name. A token has an entity if it begins one.
TOKEN = np.dtype([("tag", "u1"), ("dependency", "u1"), ("head", "u1"), ("entity", "u1")])
COARSE_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SPACE SYM VERB X"
# spaCy needs about 1 GB for 100,000 characters, so a long post is parsed in pieces, cut at spaces.
PIECE = re.compile(r".{1,5000}(?:\s|\Z)|.{5000}", re.DOTALL)
BATCH = 32  # posts; their activations then fit in the processor's cache
ENTITY_BEGINS = 3  # spaCy's code in ENT_IOB

_busy = threading.Lock()


@dataclass(frozen=True)
class Labels:
    """The names of each field's values. The first of each is blank, for none."""

    tag: tuple[str, ...]
    dependency: tuple[str, ...]
    head: tuple[str, ...]
    entity: tuple[str, ...]


@cache
def labels() -> Labels:
    """Return the pipeline's labels, without loading spaCy."""
    named = json.loads((pipeline_folder() / "meta.json").read_bytes())["labels"]
    fields = (named["tagger"], named["parser"], COARSE_TAGS.split(), named["ner"])
    return Labels(*(("", *names) for names in fields))


def parse_posts(texts: Sequence[str]) -> list[bytes]:
    """Parse on one core, with no cache. Return each post's array of `TOKEN`, as bytes."""
    # spaCy cannot encode half of a surrogate pair, which a cut-off emoji leaves.
    pieces = [PIECE.findall(text.encode(errors="replace").decode()) for text in texts]
    with _busy, (nlp := _pipeline()).memory_zone():  # the zone forgets new words afterwards
        docs = nlp.pipe((piece for post in pieces for piece in post), batch_size=BATCH)
        parsed = iter([pack(doc).tobytes() for doc in docs])
    return [b"".join(next(parsed) for _ in post) for post in pieces]


def pack(doc: "Doc") -> NDArray[np.void]:
    """Return a parsed document as an array of `TOKEN`."""
    tags, relations, heads, entities = _codes()
    rows = doc.to_array(["TAG", "DEP", "POS", "HEAD", "ENT_IOB", "ENT_TYPE"])
    head = np.arange(len(doc)) + rows[:, 3].astype(np.int64)
    rows[:, 2] = rows[head, 2]
    tokens = [
        (tags[tag], relations[relation], heads[pos], entities[kind] if iob == ENTITY_BEGINS else 0)
        for tag, relation, pos, _, iob, kind in rows.tolist()
    ]
    return np.array(tokens, TOKEN)


@cache
def _codes() -> list[dict[int, int]]:
    from spacy.strings import StringStore

    strings = StringStore()
    return [
        {strings[name]: code for code, name in enumerate(names)}
        for names in vars(labels()).values()
    ]


@cache
def _pipeline() -> "Language":
    import spacy
    from thinc.backends import NumpyOps

    nlp = spacy.load(pipeline_folder(), exclude=["lemmatizer", "senter"])
    numpy_products = NumpyOps(use_blis=False)  # numpy's BLAS is several times faster than blis
    for _, component in nlp.pipeline:
        if hasattr(component, "model"):
            for layer in component.model.walk():
                layer.ops = numpy_products
    return nlp
