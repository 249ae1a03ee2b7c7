"""Made-up training posts: phrases from annotations/languages/phrases.toml, and common words."""

import tomllib
from functools import cache
from random import Random

import corpora
import pandas as pd
import wordfreq

from offenseval_features.text.tokeniser import plain_tokeniser

HARMLESS_FRAMES, HATEFUL_FRAMES = 5, 2  # for each group
BAGS, FUNCTION_WORDS, COMMON_WORDS = 3_000, 150, 6_000
USES = 3  # of each mistaken word: two at least, so that it gets a feature of its own


@cache
def bank(language):
    parts = tomllib.loads((corpora.WRITTEN / "phrases.toml").read_text("utf-8"))[language]
    return {name: [each.strip() for each in text.split("|")] for name, text in parts.items()}


def posts(data, language):
    """Return each phrase as a post, and each group in some frames, without the tests' twins."""
    parts = bank(language)
    rng, rows = Random(0), [(text, "NOT") for text in parts["everyday"]]
    rows += [(text, "OFF") for text in parts["rude"] + parts["threats"]]
    for group in parts["groups"]:
        for kind, label, count in (
            ("harmless", "NOT", HARMLESS_FRAMES),
            ("hateful", "OFF", HATEFUL_FRAMES),
        ):
            rows += [(frame.format(group), label) for frame in rng.sample(parts[kind], count)]
    made = pd.DataFrame(rows, columns=["text", "label"]).assign(source="phrases")
    return corpora.trainable(data, language, made)


def common_words(data, language):
    """Return harmless bags of a few common words.

    The real sets were gathered for their abuse, so without these a short post starts out suspect.
    """
    rng, rude = Random(0), {phrase.casefold() for phrase in bank(language)["rude"]}
    words = [w for w in wordfreq.top_n_list(language, COMMON_WORDS, "small") if w not in rude]
    bags = [
        rng.choices(words[:FUNCTION_WORDS], k=rng.randint(0, 3))
        + rng.choices(words, k=rng.randint(1, 3))
        for _ in range(BAGS)
    ]
    made = pd.DataFrame({"text": map(" ".join, bags), "label": "NOT", "source": "common words"})
    return corpora.trainable(data, language, made)


def mistaken_words(data, language):
    """Return harmless words that look rude, each among a few function words.

    A word that no post has is scored by its letters alone: Arabic's "they play" as "he curses".
    """
    rng, common = Random(0), wordfreq.top_n_list(language, FUNCTION_WORDS, "small")
    read = plain_tokeniser(language).read
    # The real posts know better: where abuse uses a word, calling it harmless costs accuracy.
    abuse = set(
        read(corpora.training(data, language).query("label == 'OFF'")["text"].tolist()).words
    )
    words = [word for word in bank(language)["mistaken"] if abuse.isdisjoint(read([word]).words)]
    bags = [[*rng.sample(common, size), word] for word in words for size in range(USES)]
    made = pd.DataFrame({"text": map(" ".join, bags), "label": "NOT", "source": "mistaken words"})
    return corpora.trainable(data, language, made)
