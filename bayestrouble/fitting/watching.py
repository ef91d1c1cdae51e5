"""Show a run's draws while CmdStan writes them."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayestrouble.draws import Draws
from bayestrouble.errors import InputError
from bayestrouble.posterior import Names, Posterior
from bayestrouble.readers.growing import GrowingRun

PAUSE = 0.5  # Seconds between updates, at the least.
SHARE = 0.04  # Of one core: what updates may cost, the views' redrawing included.
_VIEWS_AT_MOST = 20  # Times an update's own cost. CPU time past that is the user's other work, and not waited out.


def follow(run: GrowingRun, show: Callable[[Draws], None], over: threading.Event, pause: float = PAUSE) -> None:
    """Hand on new draws until the run ends or `over` is set. The costlier an update, the longer until the next."""
    over.wait(pause)
    shown = 0
    while not over.is_set():
        began, own, whole = time.monotonic(), time.thread_time(), time.process_time()
        if (draws := run.poll()) is not None:
            show(draws)
            shown += 1
        if run.finished:
            return
        # The first update pays for imports and new views, which is no reason to hold back the second.
        most = (time.thread_time() - own) * _VIEWS_AT_MOST * (shown > 1)
        # Views redraw on their own threads meanwhile, so the cost is known only as it is spent.
        while not over.wait(PAUSE) and min(time.process_time() - whole, most) > SHARE * (time.monotonic() - began):
            pass


def cut_short(draws: Draws, why: str) -> Draws:
    """The draws of a run that will get no more."""
    note = f"{why}, so this is an unfinished run, with {draws.n_draws:,} draws in each chain."
    return replace(draws, run=replace(draws.run, running=False, notes=(*draws.run.notes, note)))


class Watcher:
    """What `post.fitter` is for a run that another process started."""

    def __init__(self, post: Posterior, run: GrowingRun) -> None:
        self.error: Exception | None = None
        self._over = threading.Event()
        self._post = weakref.ref(post, lambda _: self._over.set())
        self._thread = threading.Thread(target=self._follow, args=(run,), name="bayestrouble-watch", daemon=True)
        if post.draws.run.running:
            self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run ends, and say whether it has."""
        if self.running:
            self._thread.join(timeout)
        if self.error is not None:
            raise self.error
        return not self.running

    def stop(self) -> None:
        """Stop following. The sampler belongs to another process, and goes on."""
        self._over.set()
        if self.running and threading.current_thread() is not self._thread:
            self._thread.join()

    def refit(self, priors: str | None, **options: Any) -> None:
        raise InputError(
            "This run was started by another process, so its program and data are not known. "
            "When it has ended, join it to them with bt.Model(program, data).attach(post)."
        )

    def _follow(self, run: GrowingRun) -> None:
        why = "Watching was stopped"
        try:
            follow(run, self._show, self._over)
        except Exception as error:
            self.error, why = error, f"Watching failed ({error})"
        if (post := self._post()) is not None and post.draws.run.running:
            self._show(cut_short(post.draws, why))

    def _show(self, draws: Draws) -> None:
        if (post := self._post()) is not None:
            post.replace(draws, post.priors)


def watch(
    folder: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    priors: str | None = None,
    include: Names = None,
    exclude: Names = None,
    timeout: float = 60.0,
) -> Posterior:
    """Follow a CmdStan run that another process is writing: a folder, a glob, or the chains' files.

    It returns once the run has begun, waiting up to `timeout` seconds for that. The posterior then grows in the
    background, and its verdicts are provisional until the run ends. `post.fitter.wait()` waits for that.
    """
    if isinstance(folder, str | os.PathLike):
        first = next((part for part in Path(folder).expanduser().parents if "*" not in str(part)), Path())
        if not first.is_dir():
            raise InputError(f"Cannot watch {folder}: there is no folder {first}.")
    elif not isinstance(folder, Iterable):
        raise InputError(f"Watch a folder, a glob or a list of files, not a {type(folder).__name__}.")
    run = GrowingRun(folder, include=include, exclude=exclude)
    deadline = time.monotonic() + timeout
    while (draws := run.poll()) is None:
        if time.monotonic() > deadline:
            raise InputError(f"No output of CmdStan appeared in {folder} within {timeout:g} seconds.")
        time.sleep(0.1)
    post = Posterior(draws)
    if priors is not None:
        from bayestrouble.priors import fitted_priors

        post = Posterior(draws, fitted_priors(priors, draws))
    post.fitter = Watcher(post, run)
    return post
