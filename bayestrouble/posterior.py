"""The one live object: a fit's draws, with the selection, window, focus and trial priors that views share."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

import numpy as np

from bayestrouble.arrays import Bools, Floats
from bayestrouble.diagnosis.assessment import Assessment
from bayestrouble.diagnosis.suspects import OPENING_LABELS
from bayestrouble.draws import Draws, Role
from bayestrouble.errors import InputError
from bayestrouble.selection import Divergent, Focus, Mask, Selection, Window

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from bayestrouble.diagnosis.causes import Diagnosis
    from bayestrouble.diagnosis.checks import Check
    from bayestrouble.priors import PriorSet, Reweighting
    from bayestrouble.priors.power_scaling import Sensitivity

Topic = Literal["draws", "window", "selection", "focus", "weights"]
Names = str | Iterable[str] | None
Formula = str | Callable[[Draws], Any]


class Fitter(Protocol):
    """What can sample a posterior again. The fitting layer hands one to each posterior that has a program."""

    def refit(self, priors: str | None, **options: Any) -> None: ...


class Posterior:
    """A fit, and the state that its views share. Make one with `bt.load`.

    >>> post = bt.example("funnel")
    >>> post.check().passed
    False
    """

    # Work that belongs to the layers above, handed down by the package's face. Each takes the posterior first.
    services: ClassVar[dict[str, Callable[..., Any]]] = {}

    def __init__(self, draws: Draws, priors: PriorSet | None = None) -> None:
        self.fitter: Fitter | None = None
        self._assessment = Assessment(draws, priors)
        self._whole: Assessment | None = None  # The fit that this is a window on.
        self._formulas: dict[str, Formula] = {}
        self._window = Window()
        self._clauses = Selection()
        self._focus: Focus | None = None
        self._trial: PriorSet | None = None
        self._observers: list[tuple[Callable[[], None], tuple[Topic, ...]]] = []
        self._lock = threading.RLock()

    # The fit. Only `replace` and `derive` change what these return.

    @property
    def draws(self) -> Draws:
        return self._assessment.draws

    @property
    def priors(self) -> PriorSet | None:
        """The priors that the fit was made with, where they are known."""
        return self._assessment.priors

    @property
    def assessment(self) -> Assessment:
        """The fit's statistics, each computed once when first asked for."""
        return self._assessment

    @property
    def n_chains(self) -> int:
        return self.draws.n_chains

    @property
    def n_draws(self) -> int:
        """Draws in each chain, after warm-up."""
        return self.draws.n_draws

    @property
    def labels(self) -> list[str]:
        return list(self.draws.labels)

    def __getitem__(self, name: str) -> Floats:
        """`post["theta[1]"]` and `post["lp__"]` are `(chain, draw)`; `post["theta"]` is `(chain, draw, ...)`."""
        return self.draws[name]

    def __contains__(self, name: object) -> bool:
        return name in self.draws

    def summary(self, names: Names = None) -> pd.DataFrame:
        """Estimates and diagnostics by label, as R's posterior computes them.

        >>> bt.example("funnel").summary(["mu", "tau"]).shape
        (2, 11)
        """
        return self._assessment.summary(names)

    def check(self) -> Check:
        """R-hat, ESS, divergences, E-BFMI and tree depth, each passed, warned, failed or not available."""
        return self._assessment.check

    def diagnose(self) -> Diagnosis:
        """Why the checks failed: causes, likeliest first, each with its parameters, evidence and remedy."""
        return self._assessment.diagnosis

    def ess(self, of: str | float = "bulk", names: Names = None) -> pd.Series:
        """Effective sample size of "bulk", "tail", "mean", "sd", "median", "mad", or a quantile such as 0.025."""
        return self._assessment.precision("ess", of, names)

    def mcse(self, of: str | float = "mean", names: Names = None) -> pd.Series:
        """Monte Carlo standard error of "mean", "sd", "median", "mad", or a quantile such as 0.025."""
        return self._assessment.precision("mcse", of, names)

    def interval(self, prob: float = 0.9, names: Names = None, *, kind: str = "central") -> pd.DataFrame:
        """The `lower` and `upper` ends of "central" or highest-density ("hdi") intervals."""
        return self._assessment.interval(prob, kind, names)

    def reweight(self, priors: str | PriorSet) -> Reweighting:
        """The posterior under other priors, by importance sampling. Trust it only if it is `.reliable`."""
        from bayestrouble.priors import reweight

        return reweight(self.draws, self.priors, priors, healthy=self._healthy)

    def sensitivity(self, names: Names = None, **options: Any) -> Sensitivity:
        """How far the prior and the likelihood drive each parameter, by power-scaling."""
        from bayestrouble.priors.power_scaling import sensitivity

        return sensitivity(self.draws, self.priors, names, healthy=self._healthy, **options)

    def derive(self, name: str, formula: Formula | None = None) -> None:
        """Add a quantity to every table and view, and to later refits.

        The formula is Stan arithmetic, or a function that takes the draws and returns `(chain, draw, ...)`.

        >>> post = bt.example("funnel")
        >>> post.derive("log(tau)")
        >>> post.derive("spread", lambda draws: draws["theta"].std(axis=-1))
        """
        with self._lock:
            if not isinstance(name, str) or not name.strip():
                raise InputError(f"A derived quantity needs a name, not {name!r}.")
            if name in self.draws:
                raise InputError(f"{name!r} already exists. Give the derived quantity another name.")
            formula = name if formula is None else formula
            self._assessment = self._assessment.extended(_derived(self.draws, name, formula))
            self._formulas[name] = formula
            if self._focus is not None:
                self._focus = replace(self._focus, labels=(*self._focus.labels, *self.draws.expand(name)[:1]))
            self._forget()
        self._announce("draws")

    def refit(self, priors: str | None = None, **options: Any) -> Posterior:
        """Sample again with other priors, settings or `program=`, then show the new fit in every open view."""
        if self.fitter is None:
            raise InputError(
                "This posterior has no Stan program to refit. Fit it with bt.Model(program, data).sample(), "
                "or join it to them with bt.Model(program, data).attach(post)."
            )
        self.fitter.refit(priors, **options)
        return self

    def replace(self, draws: Draws, priors: PriorSet | None) -> None:
        """Switch to another fit. Brushes, the focus and derived quantities carry over where they still apply."""
        with self._lock:
            for name, formula in self._formulas.items():
                try:
                    draws = draws if name in draws else _derived(draws, name, formula)
                except InputError:
                    continue  # Another program need not have the same variables.
            growing = self.draws.run.running and draws.n_chains == self.n_chains and draws.n_draws >= self.n_draws
            self._trial = self._trial if self.draws.run.running and priors is self.priors else None
            self._assessment = Assessment(draws, priors)
            self._window = self._window if growing else Window()
            self._clauses = self._clauses.carried_to(draws)
            if self._focus is not None:
                labels = tuple(label for label in self._focus.labels if label in draws)
                self._focus = Focus(labels, self._focus.scales, None, self._focus.by_chain) if labels else None
            self._forget()
        self._announce("draws")

    def loo(self, log_lik: str | None = None) -> Any:
        """PSIS leave-one-out cross-validation: `.elpd`, `.se`, `.p` and `.pareto_k`."""
        return self.services["loo"](self, log_lik)

    def waic(self, log_lik: str | None = None) -> Any:
        """The widely applicable information criterion: `.elpd`, `.se` and `.p`."""
        return self.services["waic"](self, log_lik)

    def methods(self, format: str = "text") -> str:
        """A methods paragraph with references, as "text", "markdown" or "latex"."""
        return self.services["methods"](self, format)

    def table(self, format: str = "markdown", names: Names = None) -> str:
        """The summary as "csv", "markdown" or "latex"."""
        return self.services["table"](self, format, names)

    def to_html(self, path: str | Path) -> Path:
        """Write the report: one file with the checks, the diagnosis and linked views, which needs no kernel."""
        return self.services["to_html"](self, path)

    def to_datatree(self) -> xr.DataTree:
        """The fit as ArviZ's functions take it."""
        from bayestrouble.readers.saving import to_datatree

        return to_datatree(self.draws, None if self.priors is None else str(self.priors))

    def to_netcdf(self, path: str | Path) -> Path:
        """Save the draws, sampler statistics, priors and program in one file that `bt.load` opens."""
        from bayestrouble.readers.saving import to_netcdf

        return to_netcdf(self.draws, None if self.priors is None else str(self.priors), path)

    # What the views share. None of it changes the fit.

    @property
    def window(self) -> Window:
        return self._window

    @window.setter
    def window(self, window: Window) -> None:
        with self._lock:
            if not 0 <= window.cut < max(self.n_draws, 1):
                raise InputError(f"Cannot cut {window.cut} draws from chains of {self.n_draws}.")
            if not window.chains(self.draws):
                raise InputError("At least one chain must stay on.")
            if window == self._window:
                return
            self._window = window
            self._forget()
        self._announce("window")

    @property
    def shown(self) -> Assessment:
        """The statistics of the draws inside the window."""
        with self._lock:
            return self._shown

    @cached_property
    def _shown(self) -> Assessment:
        if not self._window:
            return self._assessment
        return Assessment(self.draws.window(self._window.chains(self.draws), self._window.cut), self.priors)

    def viewed(self) -> Posterior:
        """The fit as the widgets now show it, after a warm-up cut or a chain switched off."""
        with self._lock:
            viewed = Posterior(self.draws)
            viewed._assessment, viewed._focus = self.shown, self._focus
            viewed._whole = self._whole or self._assessment
            if self._window:
                viewed.selection = self.shown_selection
            else:
                viewed.clauses = self._clauses
        return viewed

    @property
    def clauses(self) -> Selection:
        """The brushes and other conditions that make up the selection."""
        return self._clauses

    @clauses.setter
    def clauses(self, clauses: Selection) -> None:
        with self._lock:
            if clauses == self._clauses:
                return
            self._clauses = clauses
            self.__dict__.pop("_selected", None)
        self._announce("selection")

    @property
    def selection(self) -> Bools | None:
        """The selected draws as a `(chain, draw)` array, or `None`. Draws outside the window are never selected.

        >>> post = bt.example("funnel")
        >>> post.selection = post["tau"] < 1
        """
        with self._lock:
            return None if self._selected is None else self._selected.copy()

    @selection.setter
    def selection(self, picked: Bools | None) -> None:
        if picked is None:
            self.clauses = Selection()
            return
        picked = np.array(picked)
        if picked.dtype != bool or picked.shape != self.draws.shape:
            raise InputError(
                f"A selection is a boolean array of shape (chain, draw) = {self.draws.shape}, "
                f"but this one is {picked.dtype} with shape {picked.shape}."
            )
        self.clauses = Selection({"mask": Mask(picked)})

    @cached_property
    def _selected(self) -> Bools | None:
        picked = self._clauses.mask(self.draws)
        return None if picked is None else picked & self._window.mask(self.draws)

    @property
    def shown_selection(self) -> Bools | None:
        """The selection, in the shape of `shown.draws`."""
        with self._lock:
            picked = self._selected
            return None if picked is None else picked[self._window.chains(self.draws), self._window.cut :]

    def select_divergent(self) -> None:
        if self.draws.divergent is None:
            raise InputError("This sampler does not record divergences.")
        self.clauses = Selection({"divergent": Divergent()})

    @property
    def focus(self) -> Focus:
        """What views made without names show. It starts on whatever is most suspicious."""
        if self._focus is None:
            if self.draws.run.running or not self.n_draws:
                # Views should not jump about while draws come in, so the suspects are chosen at the end.
                return Focus(self.draws.labels[:OPENING_LABELS])
            self._focus = self._assessment.opening
        return self._focus

    def show(self, what: Focus | str | Iterable[str]) -> None:
        """Point the views at some parameters, or at a cause's `.focus`.

        >>> bt.example("funnel").show(["tau", "theta[1]"])
        """
        with self._lock:
            if not isinstance(what, Focus):
                what = Focus(tuple(self.draws.expand(what)), self.focus.scales, None, self.focus.by_chain)
            self._focus = what
        if what.selection is not None:
            self.clauses = what.selection
        self._announce("focus")

    @property
    def trial(self) -> PriorSet | None:
        """The priors where the sliders now stand, or `None` while they stand at the fitted ones."""
        return self._trial

    @trial.setter
    def trial(self, priors: PriorSet | None) -> None:
        with self._lock:
            self._trial = priors
            self.__dict__.pop("_reweighted", None)
        self._announce("weights")

    @property
    def reweighted(self) -> Reweighting | None:
        """`shown.draws` under the trial priors."""
        with self._lock:
            return self._reweighted

    @cached_property
    def _reweighted(self) -> Reweighting | None:
        if self._trial is None:
            return None
        from bayestrouble.priors import reweight

        healthy = self._healthy and self.shown.check.passed
        return reweight(self.shown.draws, self.priors, self._trial, healthy=healthy)

    def frozen(self) -> AbstractContextManager[Any]:
        """Inside this, no other thread changes the posterior, so that several things read from it belong together."""
        return self._lock

    def observe(self, callback: Callable[[], None], *topics: Topic) -> Callable[[], None]:
        """Call back, on the thread that made the change, when one of the topics changes. Returns the unlink.

        "draws" is announced alone, though the window, selection, focus and weights may all have changed with it.
        """
        entry = (callback, topics)
        self._observers.append(entry)

        def unlink() -> None:
            self._observers = [other for other in self._observers if other is not entry]

        return unlink

    @property
    def _healthy(self) -> bool:
        """Leaving out a bad chain is for looking, so it does not make a failed fit trustworthy."""
        return self.check().passed and (self._whole is None or self._whole.check.passed)

    def _announce(self, topic: Topic) -> None:
        for callback, topics in list(self._observers):
            if topic in topics:
                callback()

    def _forget(self) -> None:
        for name in ("_shown", "_selected", "_reweighted"):
            self.__dict__.pop(name, None)

    def __repr__(self) -> str:
        names = list(self.draws.variables)
        listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        n_parameters = len(self.draws.rows_with(Role.PARAMETER))
        size = f"{self.n_chains} chains × {self.n_draws:,} draws, {n_parameters:,} parameters"
        return "\n".join([f"Posterior: {size} ({listed})", *self.draws.run.notes])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def _derived(draws: Draws, name: str, formula: Formula) -> Draws:
    warmup = None if draws.warmup is None else _evaluated(draws.warmup, name, formula)
    return draws.adding(name, _evaluated(draws, name, formula), warmup)


def _evaluated(draws: Draws, name: str, formula: Formula) -> Floats:
    from bayestrouble.priors import evaluate

    if not isinstance(formula, str) and not callable(formula):
        raise InputError(f'Give {name!r} as text, such as "a * b", or as a function of the draws.')
    with np.errstate(all="ignore"):
        values = np.asarray(evaluate(formula, draws) if isinstance(formula, str) else formula(draws), np.float64)
    if values.shape[:2] != draws.shape:
        raise InputError(f"{name!r} has shape {values.shape}, but must start with (chain, draw) = {draws.shape}.")
    return values
