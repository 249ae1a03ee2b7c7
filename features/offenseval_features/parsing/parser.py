"""Parse posts with spaCy, into four bytes a token."""

import json
import re
import threading
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import PARSERS, Pipeline, pipeline_folder
from offenseval_features.parsing.spacy_steps import BATCH, Recogniser, Rules
from offenseval_features.text.tokeniser import batches

# Each field is an index into the labels of the same name. A token has an entity if it begins one.
TOKEN = np.dtype([("tag", "u1"), ("dependency", "u1"), ("head", "u1"), ("entity", "u1")])
COARSE_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"),
    *("PUNCT", "SCONJ", "SPACE", "SYM", "VERB", "X", "CONJ"),
)
MAX_TAGS = 255
# spaCy needs about 1 GB for 100,000 characters, so a long post is parsed in pieces, cut at spaces.
PIECE = re.compile(r".{1,5000}(?:\s|\Z)", re.DOTALL)
# Its tokeniser takes quadratic time on a run of symbols, so one longer than a tweet is broken.
LONG_RUN = re.compile(r"(?<!\S)\S{301,}")
RUN_PART = re.compile(r"\S{1,300}")
CHARACTERS_AT_ONCE = 100_000
ATTRIBUTES = ("TAG", "DEP", "POS", "HEAD", "LOWER", "IS_SPACE", "SENT_START")

_busy = threading.Lock()


@dataclass(frozen=True)
class Labels:
    """The names of each field's values. The first of each is blank, for none."""

    tag: tuple[str, ...]
    dependency: tuple[str, ...]
    head: tuple[str, ...]
    entity: tuple[str, ...]


def pipeline_for(language: str) -> Pipeline:
    """Return the pipeline that parses a language, given as its code."""
    if language not in PARSERS:
        raise InputError(
            f"The groups pos, dependency and entities have no parser for the language {language}. "
            "Leave them out or, if the posts are in one of these languages, name it with "
            f"--language: {', '.join(sorted(PARSERS))}."
        )
    return PARSERS[language]


@cache
def labels(language: str = "en") -> Labels:
    """Return the pipeline's labels, without loading spaCy."""
    folder = pipeline_folder(pipeline_for(language))
    named = json.loads((folder / "meta.json").read_bytes())["labels"]
    fine = named.get("tagger", ())
    tags = fine if 0 < len(fine) <= MAX_TAGS else COARSE_TAGS
    fields = (tags, named["parser"], COARSE_TAGS, named["ner"])
    return Labels(*(("", *names) for names in fields))


def parse_posts(texts: Sequence[str], language: str = "en") -> list[bytes]:
    """Parse on one core, with no cache. Return each post's array of `TOKEN`, as bytes."""
    posts = list(map(pieces_of, texts))
    pieces = [piece for post in posts for piece in post]
    runs = batches(pieces, CHARACTERS_AT_ONCE) if pieces else ()
    with _busy:
        parsed = iter([tokens for run in runs for tokens in _parser(language).parse(run)])
    return [b"".join(next(parsed) for _ in post) for post in posts]


def pieces_of(text: str) -> list[str]:
    """Cut a post into pieces that spaCy reads in time and memory in proportion to them."""
    # spaCy cannot encode half of a surrogate pair, which a cut-off emoji leaves.
    text = unicodedata.normalize("NFC", text).encode(errors="replace").decode()
    return PIECE.findall(LONG_RUN.sub(lambda run: " ".join(RUN_PART.findall(run[0])), text))


class _Parser:
    def __init__(self, language: str) -> None:
        import spacy
        from thinc.backends import NumpyOps

        # `spacy_steps` does the work of these two components, many posts at a time.
        replaced = ["attribute_ruler", "ner"]
        folder, self.labels = pipeline_folder(pipeline_for(language)), labels(language)
        self.nlp = spacy.load(folder, exclude=["lemmatizer", "senter"], disable=replaced)
        numpy_products = NumpyOps(use_blis=False)  # numpy's BLAS is several times faster than blis
        for _, component in self.nlp.components:
            for layer in component.model.walk() if hasattr(component, "model") else ():
                layer.ops = numpy_products
        self.rules = Rules(self.nlp.get_pipe("attribute_ruler"))
        self.recogniser = Recogniser(self.nlp.get_pipe("ner"), self.labels.entity)

    def parse(self, texts: Sequence[str]) -> list[bytes]:
        with self.nlp.memory_zone():  # spaCy forgets these posts' new words afterwards
            docs = list(self.nlp.pipe(texts, batch_size=BATCH))
            rows = np.concatenate([doc.to_array(list(ATTRIBUTES)) for doc in docs])
            columns = dict(zip(ATTRIBUTES, rows.T, strict=True))
            lengths = [len(doc) for doc in docs]
            tokens = np.empty(len(rows), TOKEN)
            tokens["entity"] = self.recogniser.find(docs, columns)
        ruled = self.rules.apply(columns, np.repeat(np.arange(len(lengths)), lengths))
        heads = np.arange(len(rows)) + columns["HEAD"].astype(np.int64)
        coarse = self.labels.tag == self.labels.head
        tokens["tag"] = self._number(ruled["POS" if coarse else "TAG"], self.labels.tag)
        tokens["dependency"] = self._number(ruled["DEP"], self.labels.dependency)
        tokens["head"] = self._number(ruled["POS"][heads], self.labels.head)
        return [post.tobytes() for post in np.split(tokens, np.cumsum(lengths)[:-1])]

    def _number(self, codes: NDArray[np.uint64], names: Sequence[str]) -> list[int]:
        numbers = {self.nlp.vocab.strings[name]: number for number, name in enumerate(names)}
        return [numbers[code] for code in codes.tolist()]


_parser = cache(_Parser)
