"""Ask a sheet's questions in the terminal, one key an answer."""

import click
from rich.console import Console
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from offenseval.data.escape import printable
from offenseval.labelling.sheet import NULL, Question, Sheet

_QUESTIONS = {
    "A": "Is it offensive?",
    "B": "Is the offence aimed at anyone or anything?",
    "C": "What is it aimed at?",
}
_MEANINGS = {
    "NOT": "no insult, threat or swearing",
    "OFF": "an insult or threat, open or veiled, or any swearing",
    "TIN": "an insult or threat with a target",
    "UNT": "swearing with no target",
    "GRP": "a group of people, for what they share",
    "IND": "one person, named or not",
    "OTH": "an organisation, event, place or thing",
}
_SKIP, _QUIT = "s", "q"
_UNDO = ("z", "\x7f", "\b")


def ask(sheet: Sheet) -> None:
    """Ask until the person quits. Once all posts are done, they can still undo the last answer."""
    console = Console(stderr=True, highlight=False)
    while True:
        question = sheet.question()
        labels = {label[0].lower(): label for label in question.task.labels} if question else {}
        _draw(console, sheet, question, labels)
        answers = {**labels, _SKIP: NULL} if question else {}
        key = _key({*answers, *_UNDO, _QUIT})
        if key == _QUIT:
            return
        if key in _UNDO:
            sheet.undo()
        else:
            sheet.answer(answers[key])


def _key(allowed: set[str]) -> str:
    # An arrow key or a paste arrives as several characters at once, and so matches nothing.
    try:
        while (key := click.getchar().lower()) not in allowed:
            if not key:  # the terminal has gone
                return _QUIT
    except (KeyboardInterrupt, EOFError):
        return _QUIT
    return key


def _draw(
    console: Console, sheet: Sheet, question: Question | None, labels: dict[str, str]
) -> None:
    with console:  # one write, so that the screen does not flicker
        console.clear()
        if question is None:
            console.print(Rule(Text(f"All {sheet.total:,} posts are done"), align="left"))
            console.print(Text("\nz undo   q quit", "dim"))
            return
        console.print(Rule(Text(f"Post {sheet.done + 1:,} of {sheet.total:,}"), align="left"))
        post = printable(question.text.replace("\r\n", "\n"))
        console.print(Padding(Text(post) if post.strip() else Text("(blank)", "dim"), (1, 2)))
        earlier = "".join(f"{label} > " for label in question.earlier)
        asked = f"Task {question.task.name}: {_QUESTIONS[question.task.name]}"
        console.print(Text.assemble((earlier, "dim"), (asked, "bold")))
        choices = Table.grid(padding=(0, 2))
        for key, label in labels.items():
            choices.add_row(Text(f" {key} ", "reverse"), Text(label, "bold"), _MEANINGS[label])
        console.print(Padding(choices, (1, 2)))
        console.print(Text("s skip   z undo   q quit", "dim"))
