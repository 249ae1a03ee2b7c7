"""Training posts made here, for what the real ones lack. Their labels hold by construction."""

import re
from pathlib import Path

import pandas as pd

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
lesbians gays bisexuals homosexuals women men girls boys feminists amputees
""".split()  # noqa: SIM905
NOUNS = """
muslim jew christian hindu sikh atheist lesbian woman man girl immigrant refugee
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
GESTURES = ("🖕", "🖕🖕", "🖕🏽", "🖕 🖕 🖕")


def labelled(texts, label):
    return pd.DataFrame({"text": list(texts), "label": label})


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

    return labelled((one() for _ in range(count)), "NOT")


def everyday():
    lines = Path(__file__).with_name("everyday.txt").read_text().splitlines()
    return labelled((line for line in lines if not line.startswith("#")), "NOT")


def gestures(harmless, rng, count):
    """Add the one emoji that is an insult by itself, which the teachers cannot read."""
    short = [text for text in harmless if len(text) < 60]
    short += ["@USER"] * (len(short) // 8)
    return labelled((f"{rng.choice(short)} {rng.choice(GESTURES)}" for _ in range(count)), "OFF")


def aimed_insults(rng, count):
    """Swear while calling someone a name. In SOLID, swearing alone nearly always means UNT."""
    names = (rng.choice(INTENSIFIERS) + rng.choice(INSULTS) for _ in range(count))
    return labelled((rng.choice(AIMED).format(name) for name in names), "TIN")


def buried(harmless, insults, rng, count):
    """Join harmless posts into long ones, and put one short offensive post into every other."""
    texts = []
    for number in range(count):
        parts = rng.choices(harmless, k=rng.choice((2, 3, 4, 6, 10)))
        if number % 2:
            parts.insert(rng.randint(0, len(parts)), rng.choice(insults))
        texts.append(" ".join(parts))
    return labelled(texts, ["OFF" if number % 2 else "NOT" for number in range(count)])


def mentioning(words, harmless, rng, times):
    """Put harmless words into short harmless posts."""
    short = [text for text in harmless if len(text) < 40]
    return labelled((f"{word} {rng.choice(short)}" for word in words for _ in range(times)), "NOT")
