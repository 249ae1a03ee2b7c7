"""Score `mask` on the toxic spans of SemEval-2021, by its mean F1 over characters."""

import json
import re
from itertools import product
from unittest.mock import patch

import numpy as np
from corpora import arguments, dataset
from scipy.stats import bootstrap

import offenseval

CHOICES = {"PART_OF_LARGEST": (0.4, 0.5, 0.6, 0.7), "RUDE_WORD": (6, 7.5, 9, 11)}


def places(span, text):
    """The file gives a span's text and not its place, so each use as whole words counts."""
    whole = list(re.finditer(rf"(?<!\w){re.escape(span)}(?!\w)", text))
    return [at for use in whole or re.finditer(re.escape(span), text) for at in range(*use.span())]


def scores(posts):
    found = []
    for text, spans, masked in zip(
        posts["text"], posts["toxic_spans"], offenseval.mask(posts["text"]), strict=True
    ):
        gold = {place for span in json.loads(spans) for place in places(span, text)}
        starred = {place for place, letter in enumerate(masked) if letter != text[place]}
        found.append(2 * len(gold & starred) / (len(gold) + len(starred)) if gold | starred else 1)
    return np.array(found)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--choose", action="store_true", help="try settings on the trial split")
    given = parser.parse_args()
    posts = dataset(given.data, "toxic_spans")
    if given.choose:
        for values in product(*CHOICES.values()):
            with patch.multiple(
                "offenseval.model.masking", **dict(zip(CHOICES, values, strict=True))
            ):
                print(values, f"{scores(posts[posts['split'] == 'dev']).mean():.3f}")
    else:
        found = scores(posts[posts["split"] == "test"])
        low, high = bootstrap([found], np.mean, n_resamples=1_000, rng=0).confidence_interval
        print(f"character F1 {found.mean():.3f} ({low:.3f} to {high:.3f}) on {len(found):,} posts")
