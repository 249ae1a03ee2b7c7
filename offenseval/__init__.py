"""Find offensive language with linear models that people can inspect."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import offenseval_features  # noqa: F401 (it makes a missing library name the full install)

if TYPE_CHECKING:
    from offenseval.classifier import OffenseClassifier
    from offenseval.model.english import load
    from offenseval.model.explanation import Explanation
    from offenseval.model.routing import Router
    from offenseval.model.scoring import Model
    from offenseval.model.verdicts import Verdict, analyze, classify, mask
    from offenseval.model.warming import warm_up
    from offenseval_features.exceptions import InputError

__version__ = "0.2.0"
__all__ = [
    "Explanation",
    "InputError",
    "Model",
    "OffenseClassifier",
    "Router",
    "Verdict",
    "analyze",
    "classify",
    "load",
    "mask",
    "warm_up",
]

# Each name is imported on first use, so that scoring never waits for scikit-learn.
_MODULES = {
    "Explanation": "offenseval.model.explanation",
    "InputError": "offenseval_features.exceptions",
    "Model": "offenseval.model.scoring",
    "OffenseClassifier": "offenseval.classifier",
    "Router": "offenseval.model.routing",
    "Verdict": "offenseval.model.verdicts",
    "analyze": "offenseval.model.verdicts",
    "classify": "offenseval.model.verdicts",
    "load": "offenseval.model.english",
    "mask": "offenseval.model.verdicts",
    "warm_up": "offenseval.model.warming",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'offenseval' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_MODULES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
