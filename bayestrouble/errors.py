"""The one error for bad input."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

SUGGESTIONS_SEARCHED = 20_000


class InputError(ValueError):
    """Something given to bayestrouble cannot be used. The message names the cause."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest ones that do."""
    names = list(islice(known, SUGGESTIONS_SEARCHED))
    by_lower = {candidate.lower(): candidate for candidate in reversed(names)}
    close = [by_lower[match] for match in get_close_matches(str(name).lower()[:200], by_lower, n=3)]
    if close:
        hint = f" Did you mean {' or '.join(map(repr, close))}?"
    else:
        hint = f" There are: {', '.join(names[:8])}{', ...' if len(names) > 8 else '.'}" if names else ""
    return InputError(f"There is no {kind} {name!r}.{hint}")
