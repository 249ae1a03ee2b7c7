"""Translate each source's own labels into the model's outputs.

An output is a probability, or NaN where the source does not rate it. `label` is that of OFF.
In a set about hate, 0 means only "not hate", so it says little about `label`.
"""

import html
import re

import numpy as np
import pandas as pd
from corpora import (
    ATTRIBUTES,
    WORK,
    dataset,
    olid,
    solid,
    trainable,
    tweets,
    unlike_written_tests,
    written,
)
from scipy.special import expit

TARGETS = ["GRP", "IND", "OTH"]
OUTPUTS = ["label", *ATTRIBUTES, "UNT", *TARGETS]  # in the order of the model's columns

# OLID calls any swearing offensive, and most other sources do not.
SWEARING = re.compile(
    r"fuck|\b(?:f+u*c+k+\w*|f\*+c?k\w*|(?:bull|horse|dip|bat)?shit(?:s|ty|e|ting|head\w*|hole\w*)?"
    r"|bitch\w*|cunts?|(?:dumb|jack|fat)?ass(?:holes?)?|arseholes?|wtf|stfu|gtfo|(?:god)?damn(?:ed|it)?"
    r"|bastards?|whores?|sluts?|piss(?:ed)?|twats?|wankers?|dickheads?|crap(?:py)?)\b",
    re.IGNORECASE,
)
SLURS = re.compile(r"\b(?:nigg(?:a|er)s?|fag(?:got)?s?|kikes?|retard(?:s|ed))\b", re.IGNORECASE)
URGING = re.compile(r"\b(?:kys|(?:go|please|should|just) (?:kill|hang) (?:your|ur) ?self)\b", re.I)
KIND_EMOTIONS = "admiration|approval|gratitude|love|joy|optimism|caring|curiosity|excitement"


def rated(posts, **outputs):
    return posts[["text"]].assign(**outputs).astype(dict.fromkeys(outputs, float))


def either(condition, yes, no=np.nan):
    return np.where(condition, yes, no)


def hate(posts, hateful, otherwise=np.nan, sureness=1.0, **more):
    """Rate a set about hate. `otherwise` is the chance that a post with none is still OFF."""
    share = either(hateful, sureness, 0)
    label = either(hateful, sureness, otherwise)
    return rated(posts, label=label, identity_attack=share, severe=either(hateful, share), **more)


def jigsaw(posts):
    harm = posts[["threat", "identity_hate", "severe_toxic"]].max(axis=1)
    return rated(
        posts,
        label=posts[["toxic", "obscene", "insult"]].max(axis=1).clip(lower=harm),
        insult=posts["insult"],
        profanity=posts["obscene"],
        threat=posts["threat"],
        identity_attack=posts["identity_hate"],
        severe=harm,
    )


def offenseval_sources(data):
    posts = olid(data, "A")
    kinds, aims = (olid(data, task)["label"].reindex(posts.index) for task in "BC")
    distant, cut, swearing, aimed = (
        solid(data, name) for name in ("a_distant", "a_at_0.5", "b_distant", "c_argmax")
    )
    return {
        "OLID": rated(
            posts,
            label=posts["label"] == "OFF",
            UNT=either(kinds.notna(), kinds == "UNT"),
            **{target: either(aims.notna(), aims == target) for target in TARGETS},
        ),
        "SOLID A": rated(distant, label=expit(14 * (distant["average"] - 0.45))),
        "SOLID A, cut": rated(cut, label=cut["label"] == "OFF"),
        "SOLID B": rated(swearing, label=1, UNT=expit(20 * (swearing["average"] - 0.4))),
        "SOLID C": rated(aimed, label=1, **{name: aimed["label"] == name for name in TARGETS}),
    }


def hate_sources(data):
    def of(name):
        return dataset(data, name)

    dynamic, emoji, measured = of("dynahate"), of("hatemoji"), of("measuring_hate_speech")
    gab, sexism, implicit = of("gab"), of("edos"), of("implicit_hate")
    plain, forum, explained = of("identity_groups"), of("stormfront"), of("hatexplain")
    implicit = implicit[implicit["label"] != "not_hate"]  # which is too noisy to learn from
    forum = forum[forum["label"].isin(["hate", "noHate"])]
    return {
        "dynahate": hate(dynamic, dynamic["hate"] == 1, 0.05, 0.95),
        "hatemoji": hate(emoji, emoji["hate"] == 1, 0.0),
        "measuring": hate(measured, measured["hate"] == 1, 0.1, 0.95),
        "gab": hate(gab, gab["human_degradation"] == 1, threat=gab["call_for_violence"]),
        "edos": hate(
            sexism,
            sexism["label_sexist"] == "sexist",
            sureness=0.9,
            threat=sexism["label_category"].str.startswith("1."),
        ),
        "implicit": hate(implicit, np.ones(len(implicit), bool), sureness=0.75),
        "identity groups": hate(plain, plain["label"] == "ABUSE", 0.1, 0.8),
        "stormfront": hate(forum, forum["label"] == "hate", 0.08),
        "HateXplain": rated(explained, label=either(explained["label"] == "abusive", 1)),
    }


def comment_sources(data):
    def of(name):
        return dataset(data, name)

    news, web, reddit = of("toxic_span_types"), of("realtoxicityprompts"), of("ruddit")
    game, issues, emotions = of("gametox"), of("github"), of("goemotions")
    rewrites, talk = of("paradetox"), of("wikipedia_talk_5k")

    def votes(column):  # raters marked one kind where several apply, so one vote counts for more
        return (news[column] * 1.5).clip(upper=1)

    def perspective(column):
        return expit(9 * (web[column] - 0.65))

    rude = issues["incivility"].isin(["insulting", "vulgarity", "identity attack/name-calling"])
    return {
        "Jigsaw": jigsaw(of("jigsaw")),
        "Jigsaw, lower case": jigsaw(of("jigsaw_lowercased")),
        "Wikipedia": rated(talk, label=talk["label"]),
        "news comments": rated(
            news,
            label=1 - news["not_toxic"] * 0.6,
            insult=votes("insult"),
            profanity=votes("profane_obscene"),
            threat=votes("threat"),
            identity_attack=votes("identity_based_attack"),
            severe=np.maximum(news["threat"], news["identity_based_attack"]),
        ),
        "web sentences": rated(
            web,
            label=perspective("toxicity"),
            profanity=perspective("profanity"),
            insult=perspective("insult"),
            sexual=perspective("sexually_explicit"),
        ),
        "Reddit": rated(reddit, label=expit(9 * (reddit["offensiveness"] - 0.25))),
        "game chat": rated(game, label=game["label"] != "non_toxic"),
        "GitHub": rated(
            issues, label=either(rude, 0.8, either(issues["incivility"] == "civil", 0))
        ),
        "emotions": rated(emotions, label=either(emotions["emotions"].str.match(KIND_EMOTIONS), 0)),
        "assistant": rated(of("clinc"), label=0),
        "rewrites": rated(rewrites, label=either(rewrites["toxic"] == 1, 1)),
        "tweets": rated(tweets(data, training=True)),
        "talk pages": rated(of("wikipedia_talk")),
    }


def with_swearing(posts):
    """Mark the posts that swear or hold a slur as OFF, whatever their source says."""
    swears, slurs = (posts["text"].map(words.search).notna() for words in (SWEARING, SLURS))
    ours = posts["kind"].notna()  # the written posts, which may use another sense
    posts.loc[swears & ~ours, "profanity"] = 1
    posts.loc[(swears | slurs) & ~ours, "label"] = 1
    return posts


def completed(posts):
    """Add what follows from the wording, and from a post's being harmless."""
    posts = posts.reindex(columns=["text", "source", "kind", *OUTPUTS])
    posts = with_swearing(posts.assign(text=posts["text"].map(html.unescape)))
    urges = posts["text"].map(URGING.search).notna()
    posts["self_harm"] = urges.astype(float)
    posts.loc[urges | (posts["threat"] == 1), ["label", "severe"]] = 1
    harmless = posts["label"] <= 0.1
    posts.loc[harmless, ATTRIBUTES] = posts.loc[harmless, ATTRIBUTES].fillna(0)
    return posts.drop(columns="kind")


def real_posts(data):
    """Return every real post that the model may learn from, with its `source` and outputs."""
    path = WORK / "real.parquet"
    if not path.exists():
        sources = offenseval_sources(data) | hate_sources(data) | comment_sources(data)
        posts = pd.concat(posts.assign(source=name) for name, posts in sources.items())
        posts = completed(posts.reset_index(drop=True))
        # A post that several sources hold keeps the first rating of each output.
        posts = posts.groupby("text", sort=False, as_index=False).first()
        WORK.mkdir(parents=True, exist_ok=True)
        trainable(data, posts).to_parquet(path, index=False)
    return pd.read_parquet(path)


def written_posts(data):
    return as_outputs(data, written("training"))


def as_outputs(data, posts):
    """Return written posts in the form of `real_posts`, with `kind`, less any test's twins."""
    posts = unlike_written_tests(data, posts.drop_duplicates("text"))
    offensive = posts["label"] == "OFF"
    posts["threat"] |= posts["self_harm"]  # which calls for harm
    aimed = posts[["insult", "threat", "identity_attack", "self_harm", "severe"]].any(axis=1)
    posts = posts.assign(label=offensive, UNT=either(offensive, ~aimed), source="written")
    posts = posts.reindex(columns=["text", "source", "kind", *OUTPUTS])
    return posts.astype(dict.fromkeys(OUTPUTS, float))
