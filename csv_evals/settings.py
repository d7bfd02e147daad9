"""What a run does, gathered from flags, settings files and the sheet's own `settings` tab."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from csv_evals.encoding import read_text
from csv_evals.errors import UserError, did_you_mean
from csv_evals.language import LANGUAGES, Language, tr
from csv_evals.records import Record

MOST_REPEATS = 100
DEFAULT_TIMEOUT = 300  # seconds
Amount = Annotated[float, msgspec.Meta(ge=0)]
APPLICATIONS = ("python:", "command:", "bot:")
APPLICATION_CONCURRENCY = 8


class Price(Record, frozen=True, forbid_unknown_fields=True):
    """USD for a million tokens."""

    input: Amount
    output: Amount


class Server(Record, frozen=True, forbid_unknown_fields=True):
    """`[providers.NAME]`: a server that speaks OpenAI's Chat Completions."""

    base_url: str = ""
    # A variable's name. A key pasted here by mistake is refused, and so never shown.
    key_env: Annotated[str, msgspec.Meta(pattern=r"^([A-Za-z_]\w{0,39})?$")] = ""


class Bot(Record, frozen=True, forbid_unknown_fields=True):
    """`[bots.NAME]`: a deployed application that takes JSON by POST."""

    url: str
    body: dict[str, Any]
    headers: dict[str, str] = {}
    # Paths in its JSON reply. With no `answer`, the whole reply is the answer.
    answer: str = ""
    context: str = ""
    tool_calls: str = ""


class Settings(Record, frozen=True):
    model: tuple[Any, ...] = ()  # names or functions; several are set side by side
    prompt: tuple[str, ...] = ()  # likewise
    system: str | None = None
    params: dict[str, Any] = {}
    tools: str | tuple[dict[str, Any], ...] = ()  # a JSON file, or the tools themselves
    judge: str | bool | None = None  # False skips the judge column on purpose
    judge_params: dict[str, Any] = {}
    allow_self_judge: bool = False
    pasted: bool = False
    repeats: Annotated[int, msgspec.Meta(ge=1, le=MOST_REPEATS)] = 1
    # Which cases
    tab: str | None = None
    criteria: str | None = None  # another sheet, whose criteria apply to every case
    only: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    shard: str | None = None
    stage: str | None = None
    # What counts as success
    gates: tuple[str, ...] = ()
    baseline: str | None = None
    # How requests are made
    providers: dict[str, Server] = {}
    bots: dict[str, Bot] = {}
    cache: bool | Literal["forever"] = True
    concurrency: Annotated[int, msgspec.Meta(ge=1)] | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0)] = DEFAULT_TIMEOUT
    batch: bool = False
    max_cost: Amount | None = None
    prices: dict[str, Price] = {}
    # What checks may use
    database: str | None = None
    python_checks: str | None = None
    # Where results go
    out: str | None = None
    in_place: bool = False
    junit: str | None = None
    html: str | None = None
    lang: Language | None = None


LISTS = ("model", "prompt", "only", "layers", "tags", "gates")
PATHS = ("prompt", "system", "criteria", "database", "python_checks", "out", "junit", "html")
TAB_SETTINGS = {
    **dict.fromkeys(("model", "models", "модель", "модели"), "model"),
    **dict.fromkeys(("judge", "судья"), "judge"),
    **dict.fromkeys(("repeats", "повторы"), "repeats"),
}
# Tells a further model from a remark or a link in the next cell.
MODEL_NAME = re.compile(r"[a-z]\w*:(?!//)\S+|[a-z][\w.-]*\d[\w.-]*", re.ASCII)
_env_files: dict[Path, str] = {}  # the text of each `.env` when it was last read
_from_env_files: dict[str, str] = {}  # the variables that they set


def load_settings(
    source: Path | None, flags: Mapping[str, Any], from_sheet: Mapping[str, Any] | None = None
) -> Settings:
    """Flags beat the stage, then `NAME.toml`, the sheet's tab, and `csv-evals.toml`."""
    folders = list(dict.fromkeys([Path.cwd(), *([source.parent.absolute()] if source else [])]))
    load_keys(*folders)
    levels = [_read_file(folder / "csv-evals.toml") for folder in folders]
    levels.append(dict(from_sheet or {}))
    if source:
        levels.append(_read_file(source.with_suffix(".toml")))
    stages: dict[str, dict[str, Any]] = {}
    for level in levels:
        stages |= level.pop("stages", {})
    given = _validated({key: value for key, value in flags.items() if value is not None}, "")
    if stage := _merged([*levels, given]).get("stage"):
        if stage not in stages:
            add = tr("Add [stages.{stage}] to the settings file.", stage=stage)
            if stage in ("fast", "core", "full"):
                add = tr("`csv-evals init github-actions` adds fast, core and full.")
            fix = did_you_mean(stage, stages) or add
            raise UserError(tr('there is no stage "{stage}".', stage=stage), fix)
        levels.append(stages[stage])
    return msgspec.convert(_merged([*levels, given]), Settings, strict=False)


def load_keys(*folders: Path) -> None:
    """Add `.env` files to the environment. What was set outside them wins, then the first file.

    A file that has changed since it was read replaces what was taken from these files before.
    """
    paths = [(folder / ".env").absolute() for folder in folders]
    # PowerShell's `>` writes UTF-16, and Notepad may write a comment in Windows Cyrillic.
    texts = {path: read_text(path) if path.is_file() else "" for path in paths}
    if any(_env_files.get(path, text) != text for path, text in texts.items()):
        for name, value in _from_env_files.items():
            if os.environ.get(name) == value:
                del os.environ[name]
        _from_env_files.clear()
    _env_files.update(texts)
    for text in filter(None, texts.values()):
        from dotenv import load_dotenv

        before = set(os.environ)
        load_dotenv(stream=StringIO(text))
        _from_env_files.update({name: os.environ[name] for name in os.environ.keys() - before})


def settings_in_tab(rows: Sequence[Sequence[str]], where: str) -> dict[str, Any]:
    """The little that a sheet may choose for itself: never a program, a path or an endpoint."""
    chosen: dict[str, Any] = {}
    for name, value, *beside in (row for row in rows if len(row) > 1):
        key = TAB_SETTINGS.get(name.strip().casefold().rstrip(" _0123456789"))
        if not (key and value.strip()):
            continue
        texts = [value.strip()]
        if key == "model":  # several may share a cell or a row, or each have its own
            texts = [text.strip() for text in re.split(r"[,;\n]", value) if text.strip()]
            texts += [cell.strip() for cell in beside if MODEL_NAME.fullmatch(cell.strip())]
        for text in texts:
            if not re.fullmatch(r"[\w.:/@+-]+", text) or text.startswith(APPLICATIONS):
                fix = tr("A sheet can name only a provider's model, such as openai:gpt-6-luna.")
                what = tr('"{value}" is not allowed as the {key}.', value=text, key=key)
                raise UserError(what, fix, where)
        chosen[key] = [*chosen.get(key, ()), *texts] if key == "model" else texts[0]
    return _validated(chosen | language_in_tab(rows), where)


def language_in_tab(rows: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Read apart from the tab's other settings, whose mistakes are told in it."""
    for name, value, *_ in (row for row in rows if len(row) > 1):
        code = value.strip().casefold()[:2].replace("ру", "ru").replace("ан", "en")
        if name.strip().casefold() in ("lang", "language", "язык") and code in LANGUAGES:
            return {"lang": code}
    return {}


def _read_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    where = local_name(path)
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        fix = tr('Write each setting as: name = "value"')
        raise UserError(tr("is not valid TOML: {error}.", error=error), fix, where) from None
    stages = values.pop("stages", {})
    if not isinstance(stages, dict) or not all(isinstance(s, dict) for s in stages.values()):
        raise UserError(tr("stages must be sections."), tr("Write each as: [stages.fast]"), where)

    def read(section: dict[str, Any]) -> dict[str, Any]:
        return _with_paths_from(_validated(section, where), Path(local_name(path.parent)))

    return read(values) | {"stages": {name: read(stage) for name, stage in stages.items()}}


def _map_values(value: Any, change: Callable[[Any], Any]) -> Any:
    return [change(item) for item in value] if isinstance(value, list | tuple) else change(value)


def _validated(values: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Validate one source of settings, so that a mistake is blamed on the right file."""
    checked = {}
    for typed, value in values.items():
        key = typed.replace("-", "_")
        if key not in Settings.__struct_fields__:
            fix = did_you_mean(key, Settings.__struct_fields__)
            raise UserError(tr('there is no setting "{typed}".', typed=typed), fix, where)
        value = _map_values(value, lambda item: os.fspath(item) if isinstance(item, Path) else item)
        checked[key] = [value] if key in LISTS and not isinstance(value, list) else value
    try:
        msgspec.convert(checked, Settings, strict=False)
    except msgspec.ValidationError as error:
        why, _, name = str(error).replace("`", "").partition(" - at $.")
        fixes = {
            "repeats": tr("Write a whole number from 1 to {most}.", most=MOST_REPEATS),
            "lang": tr("Write en or ru."),
        }
        what = tr('the setting "{name}" is wrong: {why}.', name=name, why=why)
        raise UserError(what, fixes.get(name, tr("Correct its value.")), where) from None
    return checked


def _with_paths_from(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in a settings file start from that file's folder."""
    for key in values.keys() & PATHS:
        values[key] = _map_values(
            values[key], lambda path: path if "://" in path else str(folder / path)
        )
    if isinstance(values.get("tools"), str):
        values["tools"] = str(folder / values["tools"])
    if "://" not in (baseline := values.get("baseline", "")) and Path(baseline).suffix:
        values["baseline"] = str(folder / baseline)  # a run's id has no dot
    if "model" in values:
        values["model"] = [
            re.sub(r"(?<=^python:).+(?=:)", lambda file: (folder / file[0]).as_posix(), str(model))
            for model in values["model"]
        ]
    return values


def _merged(levels: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for level in levels:
        if level.keys() & {"out", "in_place"}:  # two ways to say one thing
            merged = {key: merged[key] for key in merged.keys() - {"out", "in_place"}}
        for key, value in level.items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return merged


def local_name(path: Path) -> str:
    """A path as seen from the working folder, so that history survives moving the project."""
    whole = path.resolve()
    here = Path.cwd().resolve()
    return (whole.relative_to(here) if whole.is_relative_to(here) else whole).as_posix()
