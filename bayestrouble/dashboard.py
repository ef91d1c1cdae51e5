"""All the views of one posterior, laid out together."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import ipywidgets as widgets

from bayestrouble.loading import load
from bayestrouble.posterior import Posterior
from bayestrouble.views.base import View
from bayestrouble.views.pairs import Pairs
from bayestrouble.views.parallel import Parallel
from bayestrouble.views.parameters import Parameters
from bayestrouble.views.selected import Selected
from bayestrouble.views.tabs import Tabs
from bayestrouble.views.trace import Trace
from bayestrouble.views.verdict import Causes, Checks
from bayestrouble.views.window import WindowControls


def explore(source: Any, **options: Any) -> "Dashboard":
    """The dashboard: checks, diagnosis, parameters and linked views. It takes whatever `bt.load` takes.

    >>> dashboard = bt.explore(bt.example("funnel"))
    >>> dashboard.pairs.scales["tau"].value
    'log'
    """
    return Dashboard(load(source, **options))


class Dashboard(View):
    """Its parts are `checks`, `parameters`, `trace`, `pairs`, `parallel` and `tabs`; its posterior is `post`."""

    css_class = "bt-dashboard"

    def __init__(self, post: Posterior) -> None:
        super().__init__()
        self.post = post
        self.checks, self.parameters = Checks(post), Parameters(post)
        self.trace, self.pairs, self.parallel = Trace(post, controls=False), Pairs(post), Parallel(post)
        self.window, self.selected = WindowControls(post), Selected(post)
        self.tabs = Tabs(_tabs(post))
        live = [_view("refit", "Refit", post, settings=False)] if post.draws.run.running and post.fitter else []
        self.show(
            self.checks,
            *live,
            _row((self.parameters, "1 1 340px"), (widgets.VBox([self.trace, self.window]), "9 1 420px")),
            self.selected,
            _row((self.pairs, "1 1 400px"), (self.parallel, "1 1 380px")),
            self.tabs,
        )
        self.tabs.open()

    def static_html(self) -> str:
        shown = self.post.shown
        diagnosis = "" if shown.check.provisional else shown.diagnosis._repr_html_()
        return f"{shown.check._repr_html_()}{diagnosis}<p><i>Run this notebook for the interactive plots.</i></p>"


def _row(*parts: tuple[widgets.Box, str]) -> widgets.Box:
    """Side by side where there is room, and one above the other where there is not."""
    for part, flex in parts:
        part.layout.flex, part.layout.min_width, part.layout.overflow = flex, "0", "visible"
    layout = widgets.Layout(flex_flow="row wrap", grid_gap="4px 8px", overflow="visible")
    return widgets.Box([part for part, _ in parts], layout=layout)


def _view(module: str, name: str, post: Posterior, **options: Any) -> View:
    return getattr(import_module(f"bayestrouble.views.{module}"), name)(post, **options)


def _tabs(post: Posterior) -> dict[str, Callable[[], View]]:
    def tab(module: str, name: str) -> Callable[[], View]:
        return lambda: _view(module, name, post)

    tabs: dict[str, Callable[[], View]] = {
        "Priors": lambda: _view("priors", "Priors", post, footer=[_view("refit", "Refit", post)]),
        "Diagnosis": lambda: Causes(post),
        "Densities": tab("plots.densities", "Densities"),
        "Ranks": tab("plots.ranks", "Ranks"),
        "Efficiency": tab("plots.efficiency", "Efficiency"),
        "R-hat": tab("plots.convergence", "Convergence"),
    }
    if post.draws.sampler or post.draws.run.running:
        tabs["Sampler"] = tab("plots.sampler", "Sampler")
    if post.priors is not None:
        tabs["Sensitivity"] = tab("sensitivity", "Sensitivity")
    if post.fitter is not None:
        tabs["History"] = tab("history", "History")
    return tabs
