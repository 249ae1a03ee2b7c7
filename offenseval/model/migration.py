"""Rewrite the contents of an earlier model format as those of the present one."""

from typing import Any

from offenseval.model.head import MAIN
from offenseval.model.scorer import Arrays

_TABLE_ARRAYS = ("word_scores", "pairs", "pair_scores", "ngrams", "ngram_scores")


def from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 1 held one head, one table, and the groups that do not fold. Every weight is kept."""
    terms, offsets = arrays["terms"], arrays["offsets"]
    head = {name: header[name] for name in ("labels", "positive", "card")}
    head |= {"name": MAIN, "start": 0, "condition": None, "attribute": False, "deny": []}
    # Its first row of terms was the bias less the offsets.
    head |= {"bias": terms[0] + offsets, "offsets": offsets}
    scorers = [{"kind": "table", "start": 0, "settings": {"norm": header["norm"], "step": 1}}]
    moved = {f"scorers/0/{name}": arrays[name] for name in _TABLE_ARRAYS}
    moved["scorers/0/terms"] = terms[1:]
    for number, group in enumerate(header["groups"]):
        old, new = f"groups/{number}/", f"scorers/{len(scorers)}/"
        scorers.append({"kind": "group", "start": 0, "settings": group})
        moved[f"{new}coef"] = arrays[f"coef/{number}"]
        moved |= {f"{new}learnt/{n[len(old) :]}": arrays[n] for n in arrays if n.startswith(old)}
    return {"heads": [head], "scorers": scorers, "allow": []}, arrays | moved
