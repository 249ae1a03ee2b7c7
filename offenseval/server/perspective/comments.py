"""Perspective's two methods, `comments:analyze` and `comments:suggestscore`."""

import asyncio
from itertools import chain

from starlette.requests import Request
from starlette.responses import Response

from offenseval.model.english import ENGLISH
from offenseval.server.bodies import RequestError, json_response, read_body
from offenseval.server.limits import COMMENT_BYTES
from offenseval.server.metrics import Metrics
from offenseval.server.perspective import messages
from offenseval.server.perspective.messages import (
    AnalyzeCommentRequest,
    AttributeScores,
    Score,
    SpanScore,
    error,
)
from offenseval.server.perspective.sentences import Sentence, sentences, utf16_length
from offenseval.server.scheduler import Scheduler
from offenseval.server.scoring import Row, Scoring

# For each of Perspective's names, ours and then those of Jigsaw's and Detoxify's columns, which a
# user's model may have. Any attribute also answers to its own name in capitals.
NAMES = {
    "SEVERE_TOXICITY": ("severe", "severe_toxic"),
    "IDENTITY_ATTACK": ("identity_attack", "identity_hate"),
    "INSULT": ("insult",),
    "PROFANITY": ("profanity", "obscene"),
    "THREAT": ("threat",),
    "SEXUALLY_EXPLICIT": ("sexual", "sexual_explicit"),
}
# Perspective's further attributes, which `dropUnsupportedAttributes` drops. A misspelt name is
# still an error.
FURTHER_NAMES = (
    *("TOXICITY", "FLIRTATION", "ATTACK_ON_AUTHOR", "ATTACK_ON_COMMENTER", "INCOHERENT"),
    *("INFLAMMATORY", "LIKELY_TO_REJECT", "OBSCENE", "SPAM", "UNSUBSTANTIAL", "AFFINITY"),
    *("COMPASSION", "CURIOSITY", "NUANCE", "PERSONAL_STORY", "REASONING", "RESPECT"),
)
PROBABILITY = "PROBABILITY"


class Comments:
    """The endpoints under `/v1alpha1`."""

    def __init__(self, scoring: Scoring, scheduler: Scheduler, metrics: Metrics) -> None:
        self._scoring, self._scheduler, self._metrics = scoring, scheduler, metrics
        self._fields = {name.upper(): name for name in scoring.attributes}
        for theirs, ours in NAMES.items():
            for name in filter(self._fields.__contains__, map(str.upper, ours)):
                self._fields.setdefault(theirs, self._fields[name])
        # With more labels, `probability` is that of the label given, and says nothing of harm.
        if scoring.model.positive is not None:
            self._fields["TOXICITY"] = "probability"

    async def analyze(self, request: Request) -> Response:
        """Answer with the comment's score for each requested attribute."""
        asked = messages.parse(await read_body(request), AnalyzeCommentRequest)
        text, fields = _checked_text(asked), self._requested_fields(asked)

        named = [_primary_code(language) for language in asked.languages]
        scoring = self._scoring
        if named and scoring.supports(named[0]):
            scoring = scoring.speaking(named[0])
        row = await self._scheduler.analyze(scoring, text)
        detected = [row["language"] or "und"]
        supported = all(map(self._scoring.supports, named or detected))
        # English abuse is scored in any language.
        supported |= not named and row["label"] == "OFF"
        for name, field in list(fields.items()):
            if not supported or row[field] is None:
                if not asked.drop_unsupported_attributes:
                    raise _language_error(name, asked.languages, detected)
                del fields[name]

        spans = [(Sentence(text, 0, utf16_length(text)), row)]
        if fields:
            self._metrics.count_posts([row])
            if asked.span_annotations:
                # Each sentence of a comment in another language is routed, as one may be English.
                by = scoring.speaking(ENGLISH) if row["language"] == ENGLISH else scoring
                spans = await self._by_sentence(by, text)
        scores = {}
        for name, field in fields.items():
            least = asked.requested_attributes[name].score_threshold
            if found := _scores(field, least, row, spans):
                scores[name] = found
            if len(spans) > 100:
                await asyncio.sleep(0)  # thousands of sentences take milliseconds an attribute
        return json_response(
            messages.AnalyzeCommentResponse(
                scores, asked.languages or detected, detected, asked.client_token
            )
        )

    async def suggest(self, request: Request) -> Response:
        """Accept a suggested score, and say that it goes nowhere."""
        asked = messages.parse(await read_body(request), messages.SuggestCommentScoreRequest)
        message = "Nothing is stored. To learn from your labels, use `offenseval train`."
        return json_response(
            messages.SuggestCommentScoreResponse(False, message, asked.client_token)
        )

    def _requested_fields(self, asked: AnalyzeCommentRequest) -> dict[str, str]:
        """Return the field of a post's row that answers each requested attribute."""
        if not asked.requested_attributes:
            raise error("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
        fields = {}
        for name, parameters in asked.requested_attributes.items():
            if parameters.score_type not in (PROBABILITY, "SCORE_TYPE_UNSPECIFIED"):
                raise error(
                    f"Requested score type {parameters.score_type} is not supported by "
                    f"attribute {name}"
                )
            plain = name.removesuffix("_EXPERIMENTAL")
            if plain in self._fields:
                fields[name] = self._fields[plain]
            elif not (asked.drop_unsupported_attributes and plain in (*NAMES, *FURTHER_NAMES)):
                raise error(
                    f"Unknown requested attribute: {name}. This server scores: "
                    f"{', '.join(sorted(self._fields)) or 'none'}."
                )
        return fields

    async def _by_sentence(self, scoring: Scoring, text: str) -> list[tuple[Sentence, Row]]:
        parts = sentences(text)
        rows = await self._scheduler.in_turns(scoring.analyze, [part.text for part in parts])
        return list(zip(parts, chain.from_iterable(rows), strict=True))


def _checked_text(asked: AnalyzeCommentRequest) -> str:
    text, kind = asked.comment.text, asked.comment.type
    if not text:
        raise error("Comment must be non-empty.", "COMMENT_EMPTY")
    if (size := len(text.encode())) > COMMENT_BYTES:
        raise error(
            f"Comment text too long. It has {size} bytes, and the limit is {COMMENT_BYTES}.",
            "COMMENT_TOO_LONG",
        )
    if kind not in ("PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise error("Currently, only 'PLAIN_TEXT' comments are supported")
    return text


def _primary_code(language: str) -> str:
    """Return `en` for `en-GB`. A script counts: `hi-Latn` is not what a model of `hi` reads."""
    code, *subtags = language.lower().replace("_", "-").split("-")
    return language if subtags and len(subtags[0]) == 4 else code


def _language_error(attribute: str, requested: list[str], detected: list[str]) -> RequestError:
    languages = {"requestedLanguages": requested} if requested else {"detectedLanguages": detected}
    return error(
        f"Attribute {attribute} does not support request languages: "
        f"{', '.join(requested or detected)}",
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={**languages, "attribute": attribute},
    )


def _scores(
    field: str, least: float, row: Row, spans: list[tuple[Sentence, Row]]
) -> AttributeScores | None:
    """Return those of one attribute's scores that reach `least`, if any do."""
    scores = AttributeScores(
        [
            SpanScore(sentence.begin, sentence.end, Score(own[field], PROBABILITY))
            for sentence, own in spans
            if own[field] is not None and own[field] >= least
        ]
    )
    if row[field] >= least:
        scores.summary_score = Score(row[field], PROBABILITY)
    return scores if scores.span_scores or scores.summary_score else None
