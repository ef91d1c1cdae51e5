"""Linked Jupyter widgets that show where an MCMC fit went wrong, say why, and let you try the fix."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from bayestrouble.errors import InputError
from bayestrouble.posterior import Posterior

# Names are imported on first use, so that scripts and the command line never pay for widgets.
_HOMES = {
    "load": "loading",
    "example": "examples",
    "explore": "views.dashboard",
    "Trace": "views.trace",
    "Pairs": "views.pairs",
    "Parallel": "views.parallel",
    "Priors": "views.priors",
    "Model": "fitting",
    "watch": "fitting",
    "calibrate": "workflow.calibration",
}
_SERVICES = {
    "loo": "workflow.comparison",
    "waic": "workflow.comparison",
    "methods": "report.methods",
    "table": "report.tables",
    "to_html": "report.page",
}

__all__ = ["InputError", "Posterior"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)


def _service(name: str, home: str) -> Callable[..., Any]:
    return lambda *arguments: getattr(import_module(f"{__name__}.{home}"), name)(*arguments)


Posterior.services.update({name: _service(name, home) for name, home in _SERVICES.items()})
