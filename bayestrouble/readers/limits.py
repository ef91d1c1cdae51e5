"""How large an input may be. Each limit is far above real use, and is checked before the memory is taken."""

import os

from bayestrouble.errors import InputError

MAX_QUANTITIES = 5_000_000
MAX_CHAINS = 100_000
MAX_NESTING = 32  # Axes of one variable, and depth of JSON.
MAX_LINE_BYTES = 128 * 2**20
MAX_COMMENT_LINES = 1_000_000
MAX_JSON_BYTES = 256 * 2**20
# Draws compress 2 to 30 times. A file may expand to the larger of these two.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 64 * 2**20


def _physical_memory() -> int:
    if not hasattr(os, "sysconf"):  # Windows
        return 2**36
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


MAX_VALUES = _physical_memory() // 8


def check_size(source: str, quantities: int, chains: int, draws: int) -> None:
    if quantities > MAX_QUANTITIES:
        raise InputError(f"{source} has {quantities:,} quantities; the limit is {MAX_QUANTITIES:,}.")
    if chains > MAX_CHAINS:
        raise InputError(f"{source} has {chains:,} chains; the limit is {MAX_CHAINS:,}.")
    if (values := quantities * chains * draws) > MAX_VALUES:
        raise InputError(
            f"{source} would take {values * 8 / 2**30:,.0f} GiB, more than this machine's memory. "
            "Leave variables out with exclude=."
        )


def check_expansion(source: str, stored: int, expanded: int) -> None:
    if expanded > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * stored):
        raise InputError(
            f"{source} expands to over {MAX_EXPANSION} times its size, which draws do not. "
            "If the file is sound, save it without compression."
        )
