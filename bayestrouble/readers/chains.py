"""Make one rectangle of chains: cut them to a common length, and refuse a chain that is there twice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Floats
from bayestrouble.draws import Draws, Run
from bayestrouble.errors import InputError
from bayestrouble.readers.choice import is_statistic

FEWEST_DRAWS = 4  # Split chains need two draws in each half.
BARELY_STARTED = 0.1  # Of the typical chain's length.
_COINCIDENCE = 8  # Chains with so few distinct values can be equal by chance.


@dataclass(frozen=True)
class Cut:
    """The chains to keep, by position, their common length, and what that leaves out."""

    chains: list[int]
    length: int
    notes: tuple[str, ...]


def under_way(lengths: Sequence[int]) -> list[int]:
    """The chains that are far enough along not to shrink the others to nothing."""
    typical = sorted(lengths)[len(lengths) // 2]
    least = max(BARELY_STARTED * typical, FEWEST_DRAWS if max(lengths) >= 2 * FEWEST_DRAWS else min(max(lengths), 1))
    return [at for at, length in enumerate(lengths) if length >= least]


def common_length(lengths: Sequence[int], names: Sequence[str]) -> Cut:
    """Cut to the shortest chain, after leaving out any that barely started."""
    if not max(lengths):
        raise InputError(f"{listed(names)} {'has' if len(names) == 1 else 'have'} no draws.")
    chains = under_way(lengths)
    length, longest = min(lengths[at] for at in chains), max(lengths)
    notes = []
    if dropped := [f"{names[at]} ({lengths[at]:,} draws)" for at in sorted(set(range(len(names))) - set(chains))]:
        notes.append(
            f"Left out, having barely started beside a chain of {longest:,} draws: {listed(dropped)}. "
            "A chain that slow is often stuck, so the others may not show the whole posterior."
        )
    if length < longest:
        total = sum(lengths[at] for at in chains)
        notes.append(
            f"The chains differ in length, so each is cut to the {length:,} draws of {names[lengths.index(length)]}. "
            f"That leaves out {total - length * len(chains):,} of {total:,} draws."
        )
    return Cut(chains, length, tuple(notes))


def repeated_chain(draws: Draws) -> tuple[int, int] | None:
    """The positions of two chains with the very same draws."""
    columns = [*draws.sampler.values(), *draws.values[:: max(1, len(draws.values) // 16)]]
    sample = np.stack([column[:, :: max(1, draws.n_draws // 64)] for column in columns], axis=1)
    seen: dict[bytes, int] = {}
    for at, chain in enumerate(sample):
        first = seen.setdefault(chain.tobytes(), at)
        if (
            first != at
            and any(len(np.unique(row)) > _COINCIDENCE for row in chain)
            and np.array_equal(draws.values[:, first], draws.values[:, at], equal_nan=True)
        ):
            return first, at
    return None


def refuse_repeats(draws: Draws, names: Sequence[str]) -> Draws:
    if pair := repeated_chain(draws):
        raise InputError(
            f"{names[pair[0]]} and {names[pair[1]]} hold the same draws: one chain was given twice, or two were run "
            "with the same seed and chain id. They would agree perfectly and prove nothing, so leave one out."
        )
    return draws


def from_columns(labels: Sequence[str], table: Floats, run: Run, chain_ids: Sequence[int] = ()) -> Draws:
    """Draws from `table[column, chain, draw]`, whose first columns are the sampler's statistics."""
    first = sum(map(is_statistic, labels))
    sampler = dict(zip(labels[:first], table, strict=False))
    return Draws(tuple(labels[first:]), table[first:], sampler, run=run, chain_ids=tuple(chain_ids))


def listed(names: Sequence[object], most: int = 4) -> str:
    shown = [str(name) for name in names[:most]] + [f"{len(names) - most:,} more"] * (len(names) > most)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
