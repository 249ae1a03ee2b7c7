"""Our own JSON interface: one post, a batch, and a description of the model."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from offenseval import __version__
from offenseval.server import limits
from offenseval.server.bodies import (
    PARSING_ERRORS,
    RequestError,
    json_response,
    parsing_message,
    read_body,
)
from offenseval.server.metrics import Metrics
from offenseval.server.scheduler import Scheduler
from offenseval.server.scoring import Row, Scoring

Post = Annotated[str, Meta(max_length=limits.POST_CHARACTERS, examples=["you absolute m0r0n"])]


class Choices(Struct, kw_only=True, forbid_unknown_fields=True):
    """What a request may ask for, besides the scores."""

    explain: Annotated[
        bool | str,
        Meta(description="Give each word's share of the score, or of the attribute named."),
    ] = False
    mask: Annotated[bool, Meta(description="Give the post with offending words starred.")] = False
    threshold: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None,
        Meta(description="Give the positive label above this probability, not the server's."),
    ] = None
    language: Annotated[
        str | None, Meta(description="Read each post in this language, not in its own.")
    ] = None


class OnePost(Choices):
    """One post to score."""

    text: Post


class ManyPosts(Choices):
    """Posts to score."""

    texts: Annotated[list[Post], Meta(max_length=limits.BATCH_POSTS)]


C = TypeVar("C", bound=Choices)


@dataclass(frozen=True)
class Api:
    """The endpoints under `/v1`."""

    scoring: Scoring
    scheduler: Scheduler
    metrics: Metrics

    async def analyze(self, request: Request) -> Response:
        """Answer with one post's row."""
        asked = self._parse(await read_body(request), OnePost)
        if asked.explain or asked.mask:
            [[row]] = await self.scheduler.in_turns(partial(self._rows, asked), [asked.text])
        else:
            row = await self.scheduler.analyze(self._scoring(asked), asked.text)
            self.metrics.count_posts([row])
        return json_response(row)

    async def batch(self, request: Request) -> Response:
        """Answer with a row for each post, in order."""
        asked = self._parse(await read_body(request), ManyPosts)
        if asked.explain and sum(map(len, asked.texts)) > limits.EXPLAINED_CHARACTERS:
            raise RequestError(
                f"A batch to explain may have {limits.EXPLAINED_CHARACTERS:,} characters in all. "
                "Send fewer posts at a time.",
                413,
            )

        def encoded(texts: list[str]) -> bytes:
            return msgspec.json.encode(self._rows(asked, texts))[1:-1]  # without the brackets

        parts = await self.scheduler.in_turns(encoded, asked.texts)
        return Response(b'{"results":[%b]}' % b",".join(parts), media_type="application/json")

    async def model(self, request: Request) -> Response:
        """Answer with what the model can give."""
        model = self.scoring.model
        labels = model.classes_.tolist()
        return json_response(
            {
                "version": __version__,
                "labels": labels,
                "positive": None if model.positive is None else labels[model.positive],
                "threshold": model.threshold,
                "attributes": self.scoring.attributes,
                "languages": self.scoring.languages,
                "max_characters": limits.POST_CHARACTERS,
            }
        )

    def _parse(self, body: bytes, form: type[C]) -> C:
        try:
            asked = msgspec.json.decode(body, type=form)
        except PARSING_ERRORS as error:
            raise RequestError(f"{parsing_message(error)} Send {_FORMS[form]}.") from None
        if isinstance(asked.explain, str) and asked.explain not in self.scoring.attributes:
            names = "".join(f', "{name}"' for name in self.scoring.attributes)
            raise RequestError(f"`explain` must be one of: true, false{names}.")
        if (asked.mask or asked.threshold) and self.scoring.model.positive is None:
            raise RequestError("`mask` and `threshold` need a model with two labels.")
        if asked.language is not None and asked.language not in self.scoring.languages:
            raise RequestError(f"`language` must be one of: {', '.join(self.scoring.languages)}.")
        return asked

    def _scoring(self, asked: Choices) -> Scoring:
        scoring = self.scoring.at(asked.threshold)
        return scoring if asked.language is None else scoring.speaking(asked.language)

    def _rows(self, asked: Choices, texts: list[str]) -> list[Row]:
        scoring = self._scoring(asked)
        rows = scoring.analyze(texts)
        self.metrics.count_posts(rows)
        if asked.explain:
            attribute = None if asked.explain is True else asked.explain
            for row, text in zip(rows, texts, strict=True):
                scored = attribute is None or row[attribute] is not None
                row["explanation"] = scoring.explain(text, attribute) if scored else None
        if asked.mask:
            for row, masked in zip(rows, scoring.mask(texts), strict=True):
                row["masked"] = masked
        return rows


_FORMS: dict[Any, str] = {
    OnePost: '{"text": "a post"} here, or {"texts": [...]} to /v1/batch',
    ManyPosts: '{"texts": ["a post", "another"]}',
}
