"""Train the folded table of every head, with `OffenseClassifier`."""

from dataclasses import replace
from random import Random

import made
import numpy as np
import pandas as pd
from corpora import ATTRIBUTES, trainable
from emoji import is_emoji
from mix import TARGETS, real_posts

from offenseval import OffenseClassifier
from offenseval.model.english import CASCADE
from offenseval.model.joining import join
from offenseval.model.table_sums import HANDICAP
from offenseval_features.text.keys import from_lines
from offenseval_features.text.lexicon import COST_STEPS
from offenseval_features.vectors.store import load_vectors

STEP = 1 / 8  # scores are rounded to this, before the division by the norm
FAINT = 2  # steps. A pair or an n-gram that has no larger score is dropped
HIGHEST_EMOJI = 0.5  # as a word's score
STAR_BOOST, SWEARING_BOOST = 5.0, 1.0  # nats
PASSAGE_HANDICAP = 1.25  # `fit` would leave passages out, since few posts bury an insult
RATED_BY_PEOPLE = ["news comments", "Jigsaw", "gab"]  # for several attributes each


def soft(posts, shares):
    """Give a post each label in `shares`, weighed by its probability, unless one is nearly sure."""
    shares = shares.where(shares > 0.1, 0)
    shares = shares.div(shares.sum(axis=1), axis=0)
    rows = [posts.assign(label=name, weight=posts["weight"] * shares[name]) for name in shares]
    return pd.concat(rows).query("weight > 0")[["text", "source", "label", "weight"]]


def two_labels(posts, output, no, yes):
    posts = posts.dropna(subset=output)
    return soft(posts, pd.DataFrame({no: 1 - posts[output], yes: posts[output]}))


def fit(posts, calibrating, **settings):
    classifier = OffenseClassifier(language="en", balanced=False, folds=2, **settings)
    trusted = posts["source"].isin(calibrating)
    return classifier.fit(posts["text"], posts["label"], posts["weight"], trusted).model_


def thinned(posts, seed=0):
    """Keep a light post with the chance of its weight, and give it the weight 1."""
    kept = np.random.default_rng(seed).random(len(posts)) < posts["weight"]
    return posts[kept].assign(weight=posts["weight"][kept].clip(lower=1))


def disputed_words(data, posts):
    """Return posts for the rare words whose letters and whose meaning disagree.

    Where only the letters are rude, as in a town's name, the word is innocent. Where only the
    meaning is, it is an insult that the posts lack.
    """
    some = posts[posts["source"].isin(["OLID", "SOLID A", "SOLID A, cut", "groups", "Jigsaw"])]
    rows = two_labels(some, "label", "NOT", "OFF")
    whole, meaning = fit(rows, ["OLID"], C=0.1).table, fit(rows, ["OLID"], groups=["glove"], C=1)
    lexicon, vectors = whole.tokeniser.lexicon, load_vectors("glove")
    words = pd.Series(lexicon.words)
    score, sense = (table.scores_of(lexicon.words)[:, 0] for table in (whole, meaning.table))
    rare = (lexicon.costs > 88) & (vectors.rows(words) >= 0) & words.str.isalpha()
    name = ~words.isin(vectors.words) & words.str.title().isin(vectors.words)
    innocent = words[rare & (score > 2.0) & (sense < np.where(name, 1.3, 0.8))]
    rude = words[rare & ~name & (sense > 3.5) & (score < 8)]
    calm, rng = some["text"][some["label"] < 0.05].tolist(), Random(0)
    more = [
        made.harmless_posts(made.mentioning(innocent, calm, rng, 3)).assign(weight=0.7),
        made.insults(made.mentioning(rude, calm, rng, 2)).assign(UNT=np.nan, weight=0.5),
    ]
    return trainable(data, pd.concat(more, ignore_index=True).assign(source="rare words"))


def with_rude_stars(table):
    """Return the tokeniser, with rude words likelier behind stars than their frequency says."""
    lexicon = table.tokeniser.lexicon
    costs = lexicon.costs / COST_STEPS - STAR_BOOST * (table.word_scores[:, 0] > 6)
    likely = np.argsort(costs, kind="stable")[:5_000]
    starred = pd.unique(np.append(lexicon.starred, likely)).astype(np.int32)
    return replace(table.tokeniser, lexicon=replace(lexicon, starred=starred))


def with_likelier_swearing(model):
    """Make the common rude words likelier readings of a disguise, since they are disguised most."""
    lexicon = model.tokeniser.lexicon
    rude = (model.table.scores_of(lexicon.words)[:, 0] > 9) & (lexicon.costs < 10 * COST_STEPS)
    costs = (lexicon.costs - rude * SWEARING_BOOST * COST_STEPS).astype(np.uint8)
    return model.over(replace(model.tokeniser, lexicon=replace(lexicon, costs=costs)))


def with_mild_emoji(model):
    """Let no emoji but the one gesture flag a post alone.

    Those for a faith, a people or a disability occur mostly in hateful training posts. So where
    an emoji raises the score, the table's part is cut, and the network reads an unknown word.
    """
    (table, context), words = model.scorers, model.tokeniser.lexicon.words
    rows = [row for row, word in enumerate(words) if is_emoji(word) and word not in made.GESTURES]
    scores, inputs = table.word_scores.copy(), context.rows.copy()
    highest = round(HIGHEST_EMOJI / table.step)
    rude = np.array(rows)[scores[rows, 0] > 0]
    scores[rude, 0], inputs[rude + 1] = scores[rude, 0].clip(max=highest), inputs[0]
    scorers = replace(table, word_scores=scores), replace(context, rows=inputs)
    return replace(model, scorers=scorers)


def without_code_ngrams(model):
    """Give no score to the n-grams of hexadecimal codes, some of which disguises have made rude."""
    table, context = model.scorers
    ngrams = pd.Series(from_lines(table.ngram_lines))
    in_code = ngrams.str.fullmatch(r"\W?[\da-f]+\W?").to_numpy()
    table = replace(table, ngram_scores=table.ngram_scores * ~in_code[:, None])
    return replace(model, scorers=(table, context))


def label_head(posts):
    rows = two_labels(thinned(posts), "label", "NOT", "OFF")
    model = fit(rows, ["OLID", "Wikipedia", "Reddit", "buried"], C=0.12)
    model.table.terms[HANDICAP] = PASSAGE_HANDICAP
    return model


def other_heads(data, posts):
    models = {}
    for name in ATTRIBUTES:
        rated = posts.dropna(subset=name)
        shares = np.where(rated["source"].isin(RATED_BY_PEOPLE), 0.7, 0.15)
        rows = two_labels(thinned(rated.assign(weight=rated["weight"] * shares)), name, "no", "yes")
        models[name] = fit(
            rows, rows["source"].unique(), groups=["words", "glove"], C=0.1, positive="yes"
        )
    # OLID's and SOLID's own labels define tasks B and C, where the teacher did not help the table.
    weights = {"OLID": 1, "SOLID B": 0.4, "SOLID C": 1, "gestures": 1, "names": 2, "written": 0.15}
    ours = posts[posts["source"].isin(["gestures", "names", "written"])]
    posts = pd.concat([real_posts(data), ours], ignore_index=True)
    posts = posts.assign(weight=posts["source"].map(weights)).dropna(subset="weight")
    models["type"] = fit(two_labels(posts, "UNT", "TIN", "UNT"), ["OLID"], C=0.1)
    aimed = posts.dropna(subset="IND")
    models["target"] = fit(soft(aimed, aimed[TARGETS]), ["OLID"], C=0.08)
    return models


def joined(label, others):
    """Return one small table with every head."""
    tokeniser = with_rude_stars(label.table)
    models = {name: model.over(tokeniser) for name, model in ({"label": label} | others).items()}
    models = {name: replace(own, scorers=(pruned(own.table),)) for name, own in models.items()}
    model = join(models, CASCADE)
    for name in ATTRIBUTES:
        model = model.with_head(name, attribute=True, offsets=np.zeros(1))
    return replace(model, scorers=(model.table.compact(STEP),))


def pruned(table):
    def clear(scores):
        return scores * (np.abs(scores).max(axis=1, keepdims=True) > FAINT * STEP)

    pairs, ngrams = clear(table.pair_scores), table.ngram_scores
    return replace(table, pair_scores=pairs, ngram_scores=ngrams).compact(STEP)
