"""What a saved fit holds beyond ArviZ's groups: the run, the priors, the program and the order of the labels."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayestrouble.draws import Draws
from bayestrouble.errors import InputError
from bayestrouble.readers.conventions import FORMAT_VERSION

if TYPE_CHECKING:
    import xarray as xr

_RUN: dict[str, type] = {
    **dict.fromkeys(("sampler", "version", "algorithm", "priors", "program"), str),
    **dict.fromkeys(("n_warmup", "thin", "max_treedepth", "seed", "n_unconstrained"), int),
    "seconds": float,
}


def record_of(draws: Draws, priors: str | None) -> str:
    run = replace(draws.run, priors=priors or draws.run.priors)
    unfinished = ["This fit was saved while it was still sampling."] * run.running
    record = {
        "format": FORMAT_VERSION,
        **{key: None if (value := getattr(run, key)) is None else kind(value) for key, kind in _RUN.items()},
        "settings": {name: str(value) for name, value in run.settings.items()},
        "notes": [*run.notes, *unfinished],
        "statistics": list(draws.sampler),
        "labels": draws.labels,
    }
    return json.dumps(record)


def restored(source: str, draws: Draws, text: Any, posterior: xr.Dataset) -> Draws:
    """`draws` as it was saved. Parts of it may have been cut or added since, with xarray."""
    try:
        record = json.loads(text)
        if (version := record["format"]) != FORMAT_VERSION:
            raise InputError(f"{source} was saved in format {version}. Upgrade bayestrouble to open it.")
        plain: dict[str, Any] = {key: None if record[key] is None else kind(record[key]) for key, kind in _RUN.items()}
        run = replace(
            draws.run,
            **plain,
            settings={name: str(value) for name, value in record["settings"].items()},
            notes=(*map(str, record["notes"]), *draws.run.notes),
        )
        place = {label: at for at, label in enumerate(record["labels"])}
        statistics = list(map(str, record["statistics"]))
        ids, first = tuple(int(chain) + 1 for chain in posterior["chain"].values), int(posterior["draw"].values[0])
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{source} has a damaged record of its run ({error!r}).") from error
    order = np.argsort([place.get(label, len(place)) for label in draws.labels], kind="stable")
    moved_to = np.argsort(order)
    variables = {name: replace(found, rows=np.asarray(moved_to[found.rows])) for name, found in draws.variables.items()}

    def arranged(part: Draws) -> Draws:
        return replace(
            part,
            labels=tuple(part.labels[row] for row in order),
            values=part.values if (order[1:] > order[:-1]).all() else part.values[order],
            sampler={name: part.sampler[name] for name in statistics if name in part.sampler},
            variables=dict(sorted(variables.items(), key=lambda item: item[1].rows.min())),
            run=run,
            chain_ids=ids,
        )

    return replace(arranged(draws), warmup=draws.warmup and arranged(draws.warmup), first_draw=first)
