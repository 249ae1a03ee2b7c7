"""Train the shipped models of the eight languages besides English. Run word_lists.py too.

Every setting here was chosen by cross-validation on the training posts, never on a test.
"""

from dataclasses import replace

import corpora
import numpy as np
import pandas as pd
import phrases
import wordfreq
from scipy.special import expit, logit

from offenseval import OffenseClassifier
from offenseval.folds import draw_folds, repeat_groups
from offenseval.metrics import macro_f1
from offenseval.model.english import LANGUAGES, path_of
from offenseval_features.groups.chars import CharNgrams
from offenseval_features.groups.words import WordNgrams
from offenseval_features.parsing.pretrained import file_checksum
from offenseval_features.text.text_column import TextColumn
from offenseval_features.text.tokeniser import Tokeniser

# For harmless and for offensive posts. GermEval 2021 calls more things toxic than OLID does.
WEIGHTS = {
    "written": (4, 2.5), "phrases": (1.5, 1.5), "common words": (0.5, 0.5),
    "mistaken words": (0.4, 0.4), "germeval_2021": (0.3, 0.3),
}  # fmt: skip
GERMAN_WEIGHTS = WEIGHTS | {"common words": (1.2, 1.2)}  # its short posts were flagged most
UNTRUSTED = ("phrases", "common words", "mistaken words", "germeval_2021")  # calibrate nothing
VOCABULARY = 30_000
STEP = 1 / 16  # scores are rounded to this, before the division by the norm
FOLDS = 3  # that choose the thresholds
MOST_FLAGGED = 0.05  # of the harmless written posts
WRITTEN_SHARE = 0.1  # of the score, as far more of those posts are offensive than in any stream
THRESHOLDS = np.arange(0.2, 0.71, 0.02).round(2)


class Words(WordNgrams):
    """The `words` group, with wordfreq's words in the lexicon, so that none is taken for a typo."""

    def vocabulary(self):
        return wordfreq.top_n_list(self.language, VOCABULARY, "small")

    def learn_tokeniser(self, texts):
        return Tokeniser.learn(texts, self.language, self.vocabulary())


class Chars(CharNgrams):
    """The `chars` group, with pairs of letters too."""

    def prepare_for_model(self, language):
        super().prepare_for_model(language)
        self.shortest = 2


GROUPS = {f"{__name__}:Words": "words", f"{__name__}:Chars": "chars"}


def gather(data, language):
    parts = [corpora.training, phrases.posts, phrases.common_words]
    if "mistaken" in phrases.bank(language):
        parts.append(phrases.mistaken_words)
    return pd.concat([part(data, language) for part in parts], ignore_index=True)


def train(posts, language, folds):
    """Fit and calibrate as `offenseval train` does, on all trusted sources together."""
    rows = zip(posts["source"], posts["label"], strict=True)
    table = GERMAN_WEIGHTS if language == "de" else WEIGHTS
    weights = [table.get(source, (1, 1))[label == "OFF"] for source, label in rows]
    classifier = OffenseClassifier(list(GROUPS), language, C=0.3, balanced=True, folds=folds)
    trusted = ~posts["source"].isin(UNTRUSTED)
    return classifier.fit(posts["text"], posts["label"], weights, trusted).model_


def held_out(posts, language):
    """Return the trusted posts, each with its probability from a model that has not seen it."""
    trusted = ~posts["source"].isin(UNTRUSTED).to_numpy()
    codes = (posts["label"] == "OFF").to_numpy().astype(np.int16)
    folds = draw_folds(repeat_groups(TextColumn(posts["text"])), codes, FOLDS, 0, trusted)
    parts = []
    for fold in range(FOLDS):
        model, own = train(posts[folds != fold], language, 3), posts[(folds == fold) & trusted]
        parts.append(own.assign(probability=model.predict_proba(own["text"])[:, 1]))
    return pd.concat(parts)


def best_threshold(posts):
    """Return the threshold with the best macro-F1 over all sources that spares harmless posts."""
    scores = pd.DataFrame(
        {
            source: [macro_f1(own["label"] == "OFF", own["probability"] > at) for at in THRESHOLDS]
            for source, own in posts.groupby("source")
        },
        THRESHOLDS,
    )
    real = scores.drop(columns="written").mean(axis=1)
    merit = ((1 - WRITTEN_SHARE) * real + WRITTEN_SHARE * scores["written"]).rolling(5, center=True)
    harmless = posts.query("source == 'written' and label == 'NOT'")["probability"]
    flagged = pd.Series([(harmless > at).mean() for at in THRESHOLDS], THRESHOLDS)
    best = merit.mean()[flagged <= MOST_FLAGGED].idxmax()
    print(best, scores.loc[best].round(3).to_dict(), f"{flagged[best]:.1%} of harmless", flush=True)
    return best


def shippable(model, files):
    """Return a model with whole-number scores, and with a card that names its groups and data."""
    card = model.card | {
        "recipe": model.card["recipe"] | {"groups": list(GROUPS.values())},
        "strongest": [row | {"group": GROUPS[row["group"]]} for row in model.card["strongest"]],
        "data": [{"file": path.name, "sha256": file_checksum(path)} for path in files],
    }
    return replace(model, scorers=(model.table.compact(STEP),)).with_head(card=card)


if __name__ == "__main__":
    data = corpora.arguments(__doc__).parse_args().data
    models, best = {}, {}
    for language in LANGUAGES[1:]:
        posts = gather(data, language)
        print(f"{language}, cross-validated: ", end="")
        best[language] = logit(best_threshold(held_out(posts, language)))
        written = [corpora.WRITTEN / name for name in (f"{language}.tsv", "phrases.toml")]
        files = corpora.files(data, language) + written
        models[language] = shippable(train(posts, language, 5), files)
    # The sets differ in how much of them is offensive. So each model's log-odds move a little,
    # until its best threshold is the one that all share.
    threshold = round(float(expit(np.mean(list(best.values())))), 2)
    for language, model in models.items():
        shift, path = logit(threshold) - best[language], path_of(language)
        model.with_head(bias=model.heads[0].bias + shift).adjusted(threshold).save(path)
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB, {shift:+.2f} to reach {threshold}")
