"""A table of text in, cell edits out, whatever the kind of sheet."""

import os
import re
from pathlib import Path
from typing import Any

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.files import FileLocked, FileMissing, FileSheet
from csv_evals.sheets.table import Edits, Sheet, Table

__all__ = [
    "Edits",
    "FileLocked",
    "FileMissing",
    "FileSheet",
    "Sheet",
    "Table",
    "is_link",
    "open_file",
    "open_sheet",
]

LINKS = ("http://", "https://", "docs.google.com/")


def is_link(place: object) -> bool:
    return isinstance(place, str) and place.lower().startswith(LINKS)


def open_sheet(place: Any, tab: str | None = None) -> Sheet:
    """Open a path, a Google Sheets URL or a DataFrame."""
    if is_link(place):
        from csv_evals.sheets.google import open_google

        return open_google(place, tab)
    if isinstance(place, str | os.PathLike):
        return open_file(Path(place), tab)
    from csv_evals.sheets.frame import FrameSheet

    return FrameSheet(place)


def open_file(path: Path, tab: str | None = None, filled: bool = False) -> FileSheet:
    """The file need not exist yet: `create` writes a new one.

    With `filled`, a tab that holds results is read, even if its title is not `tab`.
    """
    if path.parts[:1] in (("http:",), ("https:",), ("docs.google.com",)):
        fix = tr("Name a .csv or .xlsx file. A Google Sheet is filled in only by running it.")
        raise UserError(tr("a link cannot be used here, only a file."), fix)
    if re.search("[\udc80-\udcff]", str(path)):  # how Python holds bytes that it cannot decode
        fix = tr("Rename it, or set the terminal's language to one with UTF-8.")
        what = tr("has a name that is not in this computer's encoding.")
        raise UserError(what, fix, ascii(str(path)))
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        from csv_evals.sheets.delimited import DelimitedSheet

        return DelimitedSheet(path)
    if suffix in (".xlsx", ".xlsm"):
        from csv_evals.sheets.workbook import WorkbookSheet

        return WorkbookSheet(path, tab, filled)
    if suffix == ".json":
        from csv_evals.sheets.jsonfile import JsonSheet

        return JsonSheet(path)
    if path.is_dir():
        raise UserError(tr("is a folder."), tr("Name a .csv or .xlsx file in it."), str(path))
    if suffix == ".gsheet":
        what = tr("is only a shortcut to a Google Sheet.")
        raise UserError(what, tr("Give the sheet's URL."), str(path))
    what = tr("has no file extension.")
    if suffix:
        what = tr("{suffix} files cannot be read or written.", suffix=suffix)
    raise UserError(what, tr("Use an .xlsx or .csv file, or a Google Sheets URL."), str(path))
