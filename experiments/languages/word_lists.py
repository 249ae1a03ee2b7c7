"""Make the word lists that tell languages apart, from `wordfreq` and from the training posts.

Every price here was chosen on training posts that the lists had not seen, never on a test.
"""

from collections import Counter
from functools import cache

import corpora
import numpy as np
import pandas as pd
import phrases
import wordfreq

from offenseval.model import language_costs
from offenseval.model.english import LANGUAGES
from offenseval.model.identifier import as_typed
from offenseval.model.vocabularies import BUCKET_BITS, PATH, Prices, place_of
from offenseval_features.text.keys import Strings, extend
from offenseval_features.text.keywords import FOLDER
from offenseval_features.text.lexicon import COST_STEPS
from offenseval_features.text.ngrams import EDGE

ROMAN_HINDI = "hi-Latn"
# The words that each list keeps.
SIZES = {
    "en": 60_000, "ar": 35_000, "da": 30_000, "de": 45_000, "el": 15_000, "es": 35_000,
    "hi": 15_000, ROMAN_HINDI: 5_000, "pt": 35_000, "tr": 45_000,
    **dict.fromkeys(["fr", "it", "nl", "sv", "nb"], 22_000),
    **dict.fromkeys(["ca", "cs", "fa", "fi", "fil", "hu", "id", "is", "lt"], 8_000),
    **dict.fromkeys(["lv", "pl", "ro", "sh", "sk", "sl", "ur", "vi"], 8_000),
}  # fmt: skip
# In nats. A list that is not named here has the prior `RARE`.
PRIORS = {"en": 0, **dict.fromkeys(LANGUAGES[1:], 4.5), ROMAN_HINDI: 6}
PRIORS |= dict.fromkeys(["fr", "it", "nl", "sv"], 6)
RARE = 8
PRICES = Prices(
    foreign_word=8, foreign_name=5, english_word=5, everyday=10, everyday_word=4,
    unlisted=2.5, least_unlisted=15, typo=8, disguise=3, switch=3, benefit=1, doubt=2.5,
)  # fmt: skip
POSTS_SHARE = 0.3  # of a word's frequency, the part that comes from the training posts
MARKERS = ("the", "and", "you", "with", "that", "this", "what")  # show how much English a list has
TRIGRAMS = 24_000
TRIGRAM_PRIOR = 8  # uses of a context at which it counts as much as the shorter one
LEADS, FOREIGN_LEADS = 10_000, 150  # words of English and of each other list, for the first look
ABUSIVE = (FOLDER / "abusive.txt").read_text().split()


@cache
def published(code):
    """Return wordfreq's frequencies, by the words' normal forms."""
    if code == ROMAN_HINDI:
        return pd.Series(dtype=float)
    words = pd.Series(wordfreq.get_frequency_dict(code, "large" if code == "en" else "small"))[
        :80_000
    ]
    if code == "tr":  # people type ı as i, and a capital I is read as i
        words = pd.concat([0.8 * words, 0.2 * words.rename(lambda word: word.replace("ı", "i"))])
    tokens = as_typed().read(words.index.tolist())
    uses = np.repeat(words.to_numpy(), np.diff(tokens.offsets))
    return pd.Series(np.bincount(tokens.ids, uses), tokens.words)


def counted(posts):
    """Return the uses of each word that two real posts have, or one of ours."""
    posts = posts.drop_duplicates("text")
    tokens, users = as_typed().read(posts["text"].tolist()), Counter()
    for words, source in zip(tokens.lists(), posts["source"], strict=True):
        users.update(dict.fromkeys(words, 2 if source in ("written", "phrases") else 1))
    uses = pd.Series(list(users.values()), pd.Index(list(users), "str"), float)
    return uses[uses > 1]


def frequencies(code, posts, english):
    """Return a list's words. One that is there only because English creeps in is left out."""
    words, uses = published(code), counted(posts)
    if code in ("hi", ROMAN_HINDI):
        uses = uses[uses.index.str.isascii() == (code == ROMAN_HINDI)]
    uses = uses.drop(["@user", "url", "rt", "lf"], errors="ignore")
    if code == "en":  # these posts were collected for their abuse
        uses = uses.drop(ABUSIVE, errors="ignore")
    share = POSTS_SHARE if len(words) else 1
    words = ((1 - share) * words).add(share * (uses - 1) / (uses.sum() + 10_000), fill_value=0)
    words = words[words.index.str.contains(r"[^\W\d]") & ~words.index.str.contains(r"\d")]
    if code != "en":
        ratios = words / english.reindex(words.index)
        creep = ratios.reindex(MARKERS).fillna(0).median()
        # English abuse that a language has borrowed is still for the English model to judge.
        borrowed = words.index.isin(ABUSIVE) & (ratios < 0.6)
        words = words[~((ratios < min(4 * creep, 0.5) + (code == ROMAN_HINDI) * 2) | borrowed)]
    return words.sort_values(ascending=False, kind="stable")


def trigram_keys(words):
    """Return the key of each letter of some words: alone, with the one before, and with two."""
    codes = Strings.of(list(words)).codes.astype(np.int64)
    third = np.where(codes == ord("\n"), EDGE, codes)
    second = np.append(EDGE, third[:-1])
    first = np.where(second == EDGE, EDGE, np.append(EDGE, second[:-1]))
    return pd.DataFrame(
        {"letter": third, "before": second, "pair": extend(second, third)}
        | {"context": extend(first, second), "key": extend(extend(first, second), third)}
    )


def spelling(lists):
    """Return the commonest trigrams, and each list's interpolated cost for their last letter."""
    seen = [trigram_keys(words.index[:25_000]) for words in lists]
    shares = pd.concat(own["key"].value_counts(normalize=True) for own in seen)
    keys = shares.groupby(level=0).max().nlargest(TRIGRAMS).index
    table = pd.concat(own.drop_duplicates("key") for own in seen).drop_duplicates("key")
    table, columns = table.set_index("key", drop=False).loc[keys], []
    for own in seen:
        uses = {name: table[name].map(own[name].value_counts()).fillna(0) for name in table}
        chance = (uses["letter"] + 0.1) / len(own)
        for whole, context in (("pair", "before"), ("key", "context")):
            chance = (uses[whole] + TRIGRAM_PRIOR * chance) / (uses[context] + TRIGRAM_PRIOR)
        columns.append(-np.log(chance).clip(lower=-10))
    return keys.to_numpy(), steps(np.column_stack([*columns, np.full(len(keys), 10)]))


def steps(nats, size=2):
    """Return costs in a lexicon's steps, rounded to a multiple of `size` so that they compress."""
    return (np.rint(np.asarray(nats) * COST_STEPS / size) * size).astype(np.uint8)


def leads(lists, signs, prices):
    """Return how far English leads the next list on common words. `signs` lead by nothing."""
    foreign = [word for words in lists[1:] for word in words.index[:FOREIGN_LEADS]]
    english = -np.log(lists[0].reindex(lists[0].index[:LEADS].union(foreign).unique()))
    english = english.fillna(prices.least_unlisted)
    rival = pd.concat([words.reindex(english.index) for words in lists[1:]], axis=1).max(axis=1)
    lead = (-np.log(rival)).fillna(prices.least_unlisted) - english
    lead = COST_STEPS * lead.clip(-prices.foreign_word, prices.english_word)
    lead = lead.clip(upper=language_costs.MOST_PER_LETTER * lead.index.str.len().to_numpy())
    lead = pd.concat([pd.Series(0, signs), lead])
    return Strings.of(lead.index.tolist()).keys(), np.rint(lead).to_numpy().astype(np.int8)


def build(posts, prices=PRICES):
    """Return the arrays of the file. `posts` has some languages' training posts, by code."""
    english = frequencies("en", posts["en"], None)
    lists = [english.head(SIZES["en"])] + [
        frequencies(code, posts.get(code.split("-")[0], posts["en"][:0]), english).head(size)
        for code, size in list(SIZES.items())[1:]
    ]
    buckets, checks = place_of(Strings.of([word for own in lists for word in own.index]).keys())
    order = np.lexsort([checks, buckets])
    common = counted(posts["en"]).nlargest(LEADS).index
    signs = ["@user", "url", "rt", *common[~common.str.contains(r"[^\W\d]")]]
    arrays = {
        "codes": np.array([code.split("-")[0] for code in SIZES] + ["und"]),
        "priors": steps([PRIORS.get(code, RARE) for code in [*SIZES, "und"]], 1),
        "prices": steps(prices, 1),
        "sizes": np.bincount(buckets, minlength=2**BUCKET_BITS).astype(np.uint8),
        "checks": checks[order].astype(np.uint16),
        "lists": np.repeat(np.arange(len(lists), dtype=np.uint8), list(map(len, lists)))[order],
        "costs": steps(-np.log(np.concatenate(lists)), 4)[order],
    }
    arrays["trigram_keys"], arrays["trigrams"] = spelling(lists)
    arrays["lead_keys"], arrays["leads"] = leads(lists, signs, prices)
    return arrays


if __name__ == "__main__":
    data = corpora.arguments(__doc__).parse_args().data
    posts = {
        code: corpora.training(data, code) for code in [*LANGUAGES[1:], *corpora.WITHOUT_MODEL]
    }
    posts |= {code: pd.concat([posts[code], phrases.posts(data, code)]) for code in LANGUAGES[1:]}
    np.savez_compressed(PATH, **build(posts | {"en": corpora.english(data)}))
    print(f"{PATH.name}: {PATH.stat().st_size / 1e6:.2f} MB")
