"""Fitting a user's text into a message."""

import re
from collections.abc import Iterable

from csv_evals.language import tr


def plain(text: str) -> str:
    """Without control characters, which could move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def shorten(text: str, limit: int = 60) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def listed(names: Iterable[str], most: int = 8) -> str:
    every = list(names)
    shown = ", ".join(every[:most])
    return tr("{names} and {n} more", names=shown, n=len(every) - most) if every[most:] else shown
