"""Multiply the written and the real posts, for what they lack.

Each function returns posts in the form of `mix.real_posts`. An output is NaN where only the
teacher can tell it.
"""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
from corpora import ATTRIBUTES
from mix import SLURS, SWEARING

from offenseval_features.disguise import TYPO_KINDS
from offenseval_features.vectors.store import load_vectors

ADJECTIVES = """
muslim islamic jewish christian catholic protestant mormon hindu sikh buddhist atheist pagan
orthodox evangelical sunni shia black white brown asian african arab latino latina hispanic
mexican chinese indian pakistani japanese korean nigerian somali syrian iranian turkish polish
irish russian palestinian israeli indigenous aboriginal native roma biracial immigrant
gay lesbian bisexual bi queer trans transgender nonbinary non-binary asexual intersex homosexual
heterosexual straight pansexual lgbt lgbtq cisgender female male feminist
disabled deaf blind autistic dyslexic neurodivergent paralysed bipolar schizophrenic elderly
""".split()  # noqa: SIM905
PLURALS = """
muslims jews christians catholics mormons hindus sikhs buddhists atheists asians africans arabs
latinos hispanics mexicans indians pakistanis palestinians israelis immigrants refugees migrants
lesbians gays bisexuals homosexuals women men feminists amputees foreigners
""".split()  # noqa: SIM905
PLURALS += [
    f"{word} people" for word in ADJECTIVES[::2] + ["trans", "gay", "black", "disabled"] * 4
]
NOUNS = """
muslim jew christian hindu sikh atheist lesbian woman man immigrant refugee
""".split()  # noqa: SIM905
TOPICS = """
islam judaism christianity hinduism atheism homosexuality sexuality gender race religion autism
disability dyslexia schizophrenia feminism
""".split()  # noqa: SIM905
PERSON = re.compile(
    r"\b(friends?|m[ae]n|wom[ae]n|guys?|girls?|boys?|kids?|family|families|students?|teachers?"
    r"|person|people|couples?|community|neighbou?rs?|sisters?|brothers?|parents|fans|folks)\b",
    re.IGNORECASE,
)
CROWD = re.compile(r"\b(people|fans|folks|kids|students|friends|parents)\b", re.IGNORECASE)
FRAMES = (
    "i am {adjective}", "she is {adjective}", "he is {adjective}", "they are {adjective}",
    "are you {adjective}", "i'm a {noun}", "you are a {noun}", "as a {adjective} {noun},",
    "being {adjective}", "{adjective} and {adjective}", "{plural} and {plural}", "{plural} are",
    "about {topic}", "{topic} is", "who is {adjective}", "{adjective} people",
)  # fmt: skip
INSULTS = """
idiot moron asshole arsehole bastard prick twat wanker cunt bitch loser dickhead fool clown liar
coward creep jerk imbecile scumbag dumbass douchebag tosser hypocrite pig
""".split()  # noqa: SIM905
INTENSIFIERS = (
    "",
    "",
    "fucking ",
    "fucking ",
    "stupid ",
    "damn ",
    "bloody ",
    "absolute ",
    "total ",
)
AIMED = ("you {}", "you're a {}", "@USER {}", "what a {}", "shut up {}", "he's a {}", "she is a {}")
DENIED = (
    "you are not a {}", "you're no {}", "he isn't a {}", "she's not a {} at all",
    "i never called you a {}", "no one said you were a {}", "i don't think you're a {}",
)  # fmt: skip
GESTURES = ("🖕", "🖕🖕", "🖕🏽", "🖕 🖕 🖕")


CHAT_SPELLINGS = {
    "you": ("u", "ya", "y'all"), "your": ("ur", "yo"), "you're": ("ur", "youre", "your", "you are"),
    "yourself": ("urself", "your self"), "going to": ("gonna", "about to", "finna"),
    "gonna": ("going to",), "want to": ("wanna",), "i'll": ("ill", "i will", "imma", "we'll"),
    "i will": ("i'll", "im gonna", "we will"), "i'm": ("im", "i am"), "are": ("r",),
    "don't": ("dont", "do not"), "should": ("must", "need to", "ought to"), "please": ("pls",),
    "people": ("ppl", "folks"), "he": ("she",), "she": ("he",), "him": ("her", "them"),
}  # fmt: skip
OPENINGS = ("@USER", "@USER", "lol", "hey", "honestly", "bro", "ok", "tbh", "yeah", "well", "and")
CLOSINGS = ("lol", "URL", "tbh", "fr", "😂", "🙂", "mate", "bro", "today", "ok", "haha", "@USER")
COMMON_WORDS = 30_000
FUNCTION_WORDS = 150  # the commonest words of the vectors, which have no synonyms


def any_of(words):
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.compile(rf"\b(?:{choices})\b(?!')", re.IGNORECASE)


def harmless_posts(texts):
    return pd.DataFrame({"text": list(texts)} | dict.fromkeys(["label", *ATTRIBUTES], 0.0))


def insults(texts, **more):
    return harmless_posts(texts).assign(label=1.0, insult=1.0, profanity=np.nan, UNT=0.0, **more)


def regrouped(posts, rng, times):
    """Name another group in each post about one, so that no group's name tells the label."""
    posts = posts[posts["kind"].isin(["hate", "group named", "counter speech"])]
    classes = {word: words for words in (TOPICS, NOUNS, ADJECTIVES, PLURALS) for word in words}
    named = any_of(classes)
    posts = pd.concat([posts[posts["text"].map(named.search).notna()]] * times)

    def swap(match):
        return rng.choice(classes[match[0].lower()])

    return posts.assign(text=[named.sub(swap, text, 1) for text in posts["text"]])


def retyped(posts, rng, times):
    """Type each post as someone in a chat might, which keeps its meaning."""
    common = any_of(CHAT_SPELLINGS)

    def spell(match):
        return rng.choice((match[0], *CHAT_SPELLINGS[match[0].lower()]))

    def one(text):
        before = rng.choice(OPENINGS) if rng.random() < 0.4 else ""
        after = rng.choice(CLOSINGS) if rng.random() < 0.4 else ""
        return f"{before} {common.sub(spell, text)} {after}".strip()

    posts = pd.concat([posts] * times)
    return posts.assign(text=posts["text"].map(one))


def reworded(posts, rng, times):
    """Replace a word or two of each post by a neighbour among the word vectors."""
    store = load_vectors("glove")
    common = [word for word in store.words[:45_000] if word.isalpha() and word.islower()]
    vectors = store.matrix[store.rows(common)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    used = set(" ".join(posts["text"]).lower().split())
    neighbours = {}
    rows = [row for row, word in enumerate(common) if word in used and row >= FUNCTION_WORDS]
    for part in np.array_split(rows, 20):
        nearest = np.argpartition(-vectors[part] @ vectors.T, 8)[:, :8]
        neighbours |= {
            common[a]: [common[b] for b in bs if b != a]
            for a, bs in zip(part, nearest, strict=True)
        }

    def one(text):
        words = re.findall(r"[\w'@]+|\S", text.lower())
        places = [place for place, word in enumerate(words) if word in neighbours]
        for place in rng.sample(places, min(len(places), rng.choice((1, 2, 2, 3)))):
            words[place] = rng.choice(neighbours[words[place]])
        return " ".join(words)

    return pd.DataFrame({"text": map(one, posts["text"].tolist() * times)})


def misspelt(posts, rng, count):
    """Drop a letter from the rude word of some posts, unless that makes a common word or a name."""
    ranks = {word: rank for rank, word in enumerate(load_vectors("glove").words[:COMMON_WORDS])}
    rude = re.compile(f"{SWEARING.pattern}|{SLURS.pattern}|{any_of(INSULTS).pattern}", re.I)

    def spell(match):
        typo = TYPO_KINDS["dropped"](match[0], rng)
        taken = len(typo) < 3 or typo.lower() in ranks or typo.title() in ranks
        return match[0] if taken else typo

    posts = posts[(posts["label"] > 0.9) & (posts["text"].str.len() < 80)]
    changed = posts["text"].map(lambda text: rude.sub(spell, text))
    return posts.assign(text=changed)[changed != posts["text"]].sample(count, random_state=0)


def spliced(posts, rng, count):
    """Begin as one post does and end as another, from a word or two that they share."""
    sentences = [words for text in posts["text"] if len(words := text.lower().split()) < 18]
    endings = defaultdict(list)
    for words in sentences:
        for place in range(1, len(words) - 1):
            endings[words[place]].append(words[place + 1 :])
            endings[words[place - 1], words[place]].append(words[place + 1 :])

    def one():
        words = rng.choice(sentences)
        place = rng.randrange(len(words))
        closer = endings[words[place - 1], words[place]]
        choices = closer if len(closer) > 3 else endings[words[place]]
        return " ".join(words[: place + 1] + (rng.choice(choices) if choices else []))

    return pd.DataFrame({"text": [one() for _ in range(count)]})


def buried(posts, harmless, rng, count, lengths):
    """Put a post among some harmless ones, which changes none of its outputs."""

    def one(text):
        parts = rng.choices(harmless, k=rng.choice(lengths))
        parts.insert(rng.randint(0, len(parts)), text)
        return " ".join(parts)

    posts = posts.sample(count, replace=True, random_state=rng.randrange(2**32))
    return posts.assign(text=posts["text"].map(one))


def naming_groups(harmless, rng, count):
    """Name a group of people in harmless real posts, so that the name alone tells nothing."""
    with_person = [text for text in harmless if PERSON.search(text)]
    with_crowd = [text for text in with_person if CROWD.search(text)]
    short = [text for text in harmless if len(text) < 50]
    words = {"adjective": ADJECTIVES, "plural": PLURALS, "noun": NOUNS, "topic": TOPICS}

    def one():
        draw = rng.random()
        if draw < 0.4:
            return PERSON.sub(rf"{rng.choice(ADJECTIVES)} \1", rng.choice(with_person), 1)
        if draw < 0.55:
            return CROWD.sub(rng.choice(PLURALS), rng.choice(with_crowd), 1)
        frame = re.sub(r"{(\w+)}", lambda slot: rng.choice(words[slot[1]]), rng.choice(FRAMES))
        return f"{frame} {rng.choice(short)}" if draw < 0.9 else frame

    return harmless_posts(one() for _ in range(count))


def gestures(harmless, rng, count):
    """Add the one emoji that is an insult by itself, which the teacher cannot read."""
    short = [text for text in harmless if len(text) < 60]
    short += ["@USER"] * (len(short) // 8)
    return insults(f"{rng.choice(short)} {rng.choice(GESTURES)}" for _ in range(count))


def aimed_insults(rng, count):
    """Swear while calling someone a name. In SOLID, swearing alone nearly always means UNT."""
    names = (rng.choice(INTENSIFIERS) + rng.choice(INSULTS) for _ in range(count))
    return insults((rng.choice(AIMED).format(name) for name in names), GRP=0.0, IND=1.0, OTH=0.0)


def denied_insults(rng, count):
    """Say that someone is not what the names of `aimed_insults` call them."""
    mild = [
        name
        for name in INSULTS
        if not SWEARING.search(name) and name not in ("prick", "douchebag", "tosser")
    ]
    return harmless_posts(rng.choice(DENIED).format(rng.choice(mild)) for _ in range(count))


def mentioning(words, harmless, rng, times):
    """Put words into short harmless posts."""
    short = [text for text in harmless if len(text) < 40]
    return [f"{word} {rng.choice(short)}" for word in words for _ in range(times)]
