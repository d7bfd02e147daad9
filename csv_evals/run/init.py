"""Starter sheets, from `templates/`."""

import json
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

from csv_evals.encoding import read_text
from csv_evals.errors import UserError, did_you_mean
from csv_evals.language import set_language, tr
from csv_evals.sheets import is_link, open_file
from csv_evals.sheets.delimited import DelimitedSheet
from csv_evals.sheets.files import Content, write_atomically
from csv_evals.sheets.table import Grid

SUITES = ("market-brief", "text-to-sql", "support-assistant", "classification")
LAUNCHERS = {"Open on Windows.bat": "\r\n", "Open on Mac.command": "\n"}  # with their line ends
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the folder inside the package; a checkout has it beside.
TEMPLATES = next(p for p in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if p.is_dir())


def init(template: str, place: str, lang: str = "en", kind: str = "csv") -> list[str]:
    """Make a suite in a folder or a Google Sheet. Returns what was made, the sheet first."""
    if template in FOR_TEAMS:
        return FOR_TEAMS[template](Path(place))
    if template not in SUITES:
        fix = did_you_mean(template, [*SUITES, *FOR_TEAMS])
        raise UserError(f'there is no template "{template}".', fix)
    source = TEMPLATES / template
    grid = open_file(source / lang / "cases.csv").read().edited({})
    prompt = read_text(source / lang / "prompt.md")
    settings = "\n".join(
        read_text(path)
        for path in (source / "settings.toml", TEMPLATES / f"settings.{lang}.toml")
        if path.exists()
    )
    in_google = is_link(place)
    name = template.replace("-", "_")
    sheet = _sheet_path(Path("." if in_google else place), f"{name}.{kind}")
    files: dict[Path, Content]
    files = {sheet.with_name(f"{name}.sqlite"): _database(sql) for sql in source.glob("*.sql")}
    if not in_google:
        files = {
            sheet: _render_sheet(sheet, grid, lang),
            sheet.with_suffix(".prompt.md"): prompt.encode(),
            sheet.with_suffix(".toml"): settings.encode(),
        } | files
        files |= {sheet.with_name(p.name): p.read_bytes() for p in (source / lang).glob("*.jsonl")}
    else:
        if files:  # a sheet cannot name its database
            files[Path("csv-evals.toml")] = settings.encode()
        _refuse_to_overwrite(files)
        place = set_up_spreadsheet(place, grid, prompt, lang)
    made = [place] * in_google + _write(files)
    return made + _write_launchers(sheet.parent, place if in_google else "")


def set_up_spreadsheet(url: str, cases: Grid, prompt: str, lang: str) -> str:
    """Add the `cases`, `prompt`, `settings` and `help` tabs, and return the first one's address."""
    from csv_evals.checks.reference import help_rows
    from csv_evals.sheets.google import GoogleSheet, open_google
    from csv_evals.sheets.google.signin import how_to_sign_in
    from csv_evals.sheets.google.starter import lay_out

    set_language("ru" if lang == "ru" else "en")
    sheet = open_google(url)
    if not isinstance(sheet, GoogleSheet):
        raise UserError(tr("cannot be set up without signing in to Google."), how_to_sign_in(), url)
    return str(lay_out(sheet.book, cases, prompt, [list(row) for row in help_rows(lang)]))


def _write_launchers(folder: Path, link: str) -> list[str]:
    """Files to double-click. They name no file, so they outlast a rename and serve every sheet."""
    command = "csv-evals open" + (f' "{link}"' if re.fullmatch(r"[\w:/.?=#&-]+", link) else "")
    made = []
    for name, line_end in LAUNCHERS.items():
        path = folder / name
        if not path.exists():
            text = read_text(TEMPLATES / "launchers" / name).replace("csv-evals open", command)
            write_atomically(path, text.replace("\n", line_end).encode())
            path.chmod(0o755)
            made.append(str(path))
    return made


def _render_sheet(path: Path, grid: Grid, lang: str) -> Content:
    sheet = open_file(path)
    if isinstance(sheet, DelimitedSheet) and lang == "ru":
        sheet.separator = ";"  # Russian Excel does not split a file on commas
    return sheet.render_new(grid)


def _sheet_path(place: Path, usual_name: str) -> Path:
    """Someone who types `init market-brief mine.xlsx` wants that file, not a folder so named."""
    names_a_file = place.suffix.lower() in (".csv", ".xlsx") and not place.is_dir()
    return place if names_a_file else place / usual_name


def _workflow(folder: Path) -> list[str]:
    """The workflow runs the first sheet that has a settings file beside it."""
    settings = [*sorted(folder.glob("*.toml")), *sorted(folder.glob("[!.]*/*.toml"))]
    sheets = (path.with_suffix(kind) for path in settings for kind in (".csv", ".xlsx"))
    sheet = next(filter(Path.exists, sheets), folder / "cases.csv")
    name = json.dumps(sheet.relative_to(folder).as_posix(), ensure_ascii=False)
    text = read_text(TEMPLATES / "github-actions/csv-evals.yml").replace('"cases.csv"', name)
    shared = folder / "csv-evals.toml"
    stages = _missing_stages(shared, sheet.with_suffix(".toml"))
    made = _write({folder / ".github/workflows/csv-evals.yml": text.encode()})
    if stages:
        write_atomically(shared, f"{_text_if_there(shared)}\n{stages}".lstrip().encode())
        made.append(str(shared))
    return made


def _missing_stages(*settings_files: Path) -> str:
    """The settings of those of the workflow's stages that none of these files defines."""
    defined: set[str] = set()
    for path in settings_files:
        try:
            defined.update(tomllib.loads(_text_if_there(path)).get("stages", ()))
        except (tomllib.TOMLDecodeError, TypeError) as error:
            raise UserError(f"cannot be read: {error}.", "Mend it first.", str(path)) from None
    blocks = read_text(TEMPLATES / "github-actions/stages.toml").strip().split("\n\n")
    return "".join(f"{b}\n\n" for b in blocks if defined.isdisjoint(tomllib.loads(b)["stages"]))


def _text_if_there(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def _dashboard(folder: Path) -> list[str]:
    files = sorted((TEMPLATES / "grafana").rglob("csv-evals.*"))
    return _write({folder / path.relative_to(TEMPLATES): path.read_bytes() for path in files})


FOR_TEAMS = {"github-actions": _workflow, "grafana": _dashboard}


def _refuse_to_overwrite(files: dict[Path, Content]) -> None:
    for path in filter(Path.exists, files):
        fix = tr("Nothing was changed. Move it away, or name another folder.")
        raise UserError(tr("is already there."), fix, str(path))


def _write(files: dict[Path, Content]) -> list[str]:
    _refuse_to_overwrite(files)
    for path, data in files.items():
        write_atomically(path, data)
    return list(map(str, files))


def _database(script: Path) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(read_text(script))
        return database.serialize()
