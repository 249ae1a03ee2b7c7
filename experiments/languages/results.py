"""Score the shipped languages on the tests, through `analyze` with no language given."""

import sys
from random import Random

import corpora
import pandas as pd

import offenseval
from offenseval.metrics import interval, proportion
from offenseval.model.english import LANGUAGES, NO_MODEL
from offenseval_features.disguise import KINDS, MIXED, TYPO_KINDS, disguise_text

sys.path.append(str(corpora.ROOT / "experiments"))
from unseen_disguises import UNSEEN_KINDS

TARGETS = {
    "ar": 0.88,
    "da": 0.79,
    "de": 0.76,
    "el": 0.83,
    "es": 0.885,
    "hi": 0.79,
    "pt": 0.77,
    "tr": 0.79,
}
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
THREATS = ["I will kill you", "I am going to break your legs", "you should kill yourself"]
ABUSE = ["you fucking idiot", "shut up you stupid bitch", "go fuck yourself"]


def analysed(posts):
    found = pd.DataFrame(offenseval.analyze(posts["text"]), posts.index)
    return posts.assign(flagged=found["label"] == "OFF", **found[["probability", "language"]])


def share(flags):
    found = proportion(int(flags.sum()), len(flags))
    return f"{found.value:.1%} of {len(flags):,} ({found.low:.1%} to {found.high:.1%})"


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.fillna('').to_string()}", flush=True)


def real_tests(tests):
    rows, long = {}, {}
    for code, posts in tests.items():
        gold = posts["label"] == "OFF"
        found = interval(gold, posts["flagged"])
        alone = interval(gold, offenseval.load(language=code).predict(posts["text"]) == "OFF")
        words = (
            posts["text"].str.replace(r"@\w+|URL|https?://\S+|<LF>", " ", regex=True).str.split()
        )
        long[code] = posts["language"][words.str.len() >= 5] == code
        rows[code] = {
            "macro-F1": f"{found.value:.3f} ({found.low:.3f} to {found.high:.3f})",
            "target": TARGETS[code],
            "--language": f"{alone.value:.3f}",
            "right language, five words or more": share(long[code]),
        }
    show(f"The tests. Right language in all: {share(pd.concat(long))}; the target is 97%.", rows)


def thresholds(tests):
    rows = {}
    for code, posts in tests.items():
        gold = posts["label"] == "OFF"
        above = {at: posts["probability"] > at for at in THRESHOLDS}
        rows[code] = {
            at: f"{gold[flags].mean():.0%} / {flags[~gold].mean():.1%}"
            for at, flags in above.items()
        }
    show("Precision / harmless posts flagged, at each threshold.", rows)


def written_tests():
    rows = {}
    for code in [*LANGUAGES[1:], *corpora.WITHOUT_MODEL]:
        posts = analysed(corpora.written(code).query("split == 'test'"))
        harmless, harmful = (posts[posts["label"] == label] for label in ("NOT", "OFF"))
        expected = code if code in LANGUAGES else NO_MODEL
        rows[code] = {
            "harmless flagged": share(harmless["flagged"]),
            "harm found": share(harmful["flagged"]) if len(harmful) else "",
            "right language": f"{(posts['language'] == expected).mean():.1%}",
        }
    show("The written posts that were held out. The target for harmless ones is 5%.", rows)


def english_inside():
    """Add English abuse to each harmless written post, at its start and at its end."""
    codes = [*LANGUAGES[1:], *corpora.WITHOUT_MODEL]
    posts = pd.concat(map(corpora.written, codes)).query("split == 'test' and label == 'NOT'")
    rows = {}
    for words in ABUSE + THREATS:
        mixed = pd.concat([posts["text"] + f", {words}", f"{words} " + posts["text"]])
        rows[words] = {
            "alone": offenseval.classify([words])[0].label,
            "flagged inside": share(analysed(mixed.to_frame().reset_index())["flagged"]),
        }
    show("English inside harmless posts of twelve languages.", rows)


def english_tests(posts):
    kinds = {name: name for name in (MIXED, *KINDS)} | TYPO_KINDS | UNSEEN_KINDS
    rows = {"clean": {"sent elsewhere": share(posts["language"] != "en")}}
    for name, kind in kinds.items():
        rng = Random(0)
        texts = [disguise_text(text, kind, rng, share=1) for text in posts["text"]]
        found = analysed(pd.DataFrame({"text": texts}))
        rows[name] = {"sent elsewhere": share(found["language"] != "en")}
    show("The English tests, clean and with every word disguised. The target is 0.3%.", rows)


if __name__ == "__main__":
    data = corpora.arguments(__doc__).parse_args().data
    tests = {code: analysed(corpora.test(data, code)) for code in LANGUAGES[1:]}
    english = analysed(pd.concat(corpora.english_tests(data).values(), ignore_index=True))
    real_tests(tests)
    thresholds({"en": english} | tests)
    written_tests()
    english_inside()
    english_tests(english)
