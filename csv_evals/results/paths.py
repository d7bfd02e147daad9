"""The names of results files."""

import glob
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

# Also as a dated copy, and as a browser or a file manager renames a second one.
RESULTS_SUFFIX = re.compile(r"\.results((\.|-unread-)\d{4}-[\d_-]+| ?\(\d+\))?$", re.IGNORECASE)
KINDS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".json")
UNREADABLE_KINDS = (".ods", ".xls", ".xlsb", ".numbers")


def names_a_sheet(reference: str) -> bool:
    """A run's id has neither a dot nor a slash."""
    return bool(re.search(r"[./\\]", reference))


def source_of(path: Path) -> Path:
    return path.with_stem(RESULTS_SUFFIX.sub("", path.stem) or path.stem)


def results_of(path: Path, tab: str = "") -> Path:
    return path.with_stem(".".join(filter(None, (source_of(path).stem, tab, "results"))))


def saved_as(results: Path, kinds: Sequence[str] = KINDS) -> list[Path]:
    """A results file and people's copies of it: `.results.xlsx`, `.results - Copy.csv`.

    The copies that we keep have a dot after `results`, and are not among them.
    """
    found = results.parent.glob(f"{glob.escape(results.stem)}*")
    return sorted(
        path
        for path in found
        if path.suffix.lower() in kinds and "." not in path.stem[len(results.stem) :]
    )


def dated(path: Path, is_unread: bool = False) -> Path:
    """A free name with the date in it. With `is_unread`, it is one that `saved_as` finds."""
    stem = results_of(path).stem + ("-unread-" if is_unread else ".")
    now = f"{datetime.now():%Y-%m-%d_%H%M%S}"
    names = (path.with_stem(f"{stem}{now}{f'_{n}' if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not name.exists())


def place_and_tab(suite: str) -> tuple[str, str | None]:
    """Take a suite's name apart. A `#gid=` stays with its address."""
    place, hashed, tab = suite.rpartition("#")
    if not hashed or tab.startswith("gid=") or Path(suite).is_file():
        return suite, None
    return place, tab
