"""A progress bar for a run that the caller waits for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bayestrouble.fitting.job import Progress


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[Progress], None]]:
    """Yields the function to report to. The bar goes away at the end."""
    if not shown:
        yield lambda progress: None
        return
    from tqdm.auto import tqdm

    bar: Any = tqdm(total=1, desc="Starting", leave=False, bar_format="{desc} {bar} {percentage:3.0f}% [{elapsed}]")

    def show(progress: Progress) -> None:
        stage = progress.stage if progress.total else f"{progress.stage} the Stan program"
        bar.total = progress.total or 1
        if stage != bar.desc:
            bar.set_description_str(stage)
        bar.update(progress.done - bar.n)

    try:
        yield show
    finally:
        bar.close()
