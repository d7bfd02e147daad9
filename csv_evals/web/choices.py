"""The model, the judge and their keys, as chosen on the page.

The page may name only a known provider's model. A program or an address comes from local settings.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from csv_evals.encoding import read_text
from csv_evals.engine.chat import CHAT, is_chat
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm.preflight import key_problem
from csv_evals.llm.providers import Model, parse_model, variable
from csv_evals.llm.sdk import import_sdk
from csv_evals.records import Record
from csv_evals.settings import APPLICATIONS, Settings, load_keys
from csv_evals.sheets.files import write_atomically

SUGGESTED = (
    "openai:gpt-6-luna",
    "openai:gpt-6.2-sol",
    "anthropic:claude-haiku-5-5",
    "anthropic:claude-sonnet-5-6",
    "deepseek:deepseek-chat",
)
MODEL_NAME = re.compile(r"[\w.:/@+-]{1,200}")
# Nothing that `.env` gives a meaning to: no space, line end, quote, `#` or `$`.
KEY = re.compile(r"[A-Za-z0-9_.~+/=:|-]{4,1000}")


class Choice(Record, frozen=True, omit_defaults=False):
    model: str = ""  # empty checks the pasted answers
    judge: str = ""


class Key(Record, frozen=True, omit_defaults=False):
    """A variable that a chosen model reads. Its value never leaves the server."""

    name: str
    provider: str
    missing: bool


def choice_in(settings: Settings) -> Choice:
    judge = settings.judge if isinstance(settings.judge, str) else ""
    model = "" if settings.pasted else ", ".join(map(str, settings.model))
    return Choice(model, CHAT if is_chat(judge) else judge)


def provider_model(name: str, settings: Settings) -> Model | None:
    with suppress(UserError):
        return _parse(name, settings)
    return None


def _parse(name: str, settings: Settings) -> Model:
    if name.lower().startswith(APPLICATIONS) or not MODEL_NAME.fullmatch(name):
        fix = tr("Name a provider's model, such as openai:gpt-6-luna.")
        raise UserError(tr('"{name}" cannot be chosen on this page.', name=name), fix)
    return parse_model(name, settings.providers)


def flags_for(choice: Choice, settings: Settings) -> dict[str, object]:
    """The options that turn the local `settings` into `choice`. Refuses any that may not."""
    local, flags = choice_in(settings), dict[str, object]()
    if choice.model != local.model:
        flags["pasted"] = not choice.model
        if choice.model:
            _parse(choice.model, settings)
            flags["model"] = choice.model
    if choice.judge != local.judge:
        if choice.judge not in ("", CHAT):
            _parse(choice.judge, settings)
        flags["judge"] = choice.judge
    return flags


def save_choice(source: Path, choice: Choice, settings: Settings) -> None:
    """Into the sheet's settings file, so that the next start and `csv-evals run` agree with it.

    What the page could not choose again, such as an application or two models, is left there.
    """
    import tomlkit

    path, local = source.with_suffix(".toml"), choice_in(settings)
    old = read_text(path) if path.is_file() else ""
    document = tomlkit.parse(old)
    for name in Choice.__struct_fields__:
        chosen, written = getattr(choice, name), document.get(name, "")
        is_plain = isinstance(written, str) and not written.startswith(APPLICATIONS)
        if chosen == getattr(local, name) or not is_plain:
            continue
        if chosen:
            document[name] = chosen
        else:
            document.pop(name, None)
    if (text := tomlkit.dumps(document)) != old:
        write_atomically(path, text.encode())


def chosen_models(settings: Settings) -> list[Model]:
    names = [*(() if settings.pasted else settings.model), settings.judge]
    return list(filter(None, (provider_model(n, settings) for n in names if isinstance(n, str))))


def keys_of(settings: Settings) -> list[Key]:
    def keys() -> Iterator[Key]:
        for model in chosen_models(settings):
            if (problem := key_problem(model)) or model.secret:
                yield Key(model.key_variable, model.provider, bool(problem))
            if model.provider == "yandex" and "://" not in model.name:
                yield Key("YANDEX_FOLDER_ID", model.provider, not variable("YANDEX_FOLDER_ID"))

    return list(dict.fromkeys(keys()))


def save_key(folder: Path, name: str, value: str, settings: Settings) -> None:
    """Into the `.env` that already sets `name`, or else the one in `folder`."""
    if name not in {key.name for key in keys_of(settings)}:
        raise UserError(tr("No chosen model uses this key."))
    value = value.strip().removeprefix(f"{name}=").strip("\"'")
    if not KEY.fullmatch(value):
        fix = tr("Copy the key again, on one line and with no quotes.")
        raise UserError(tr("This does not look like a key."), fix)
    sets_it = re.compile(rf"^[ \t]*(export[ \t]+)?{re.escape(name)}[ \t]*=.*\n?", re.MULTILINE)
    paths = [Path(".env"), folder / ".env"]
    texts = {path: read_text(path) for path in paths if path.is_file()}
    path = next((path for path, text in texts.items() if sets_it.search(text)), paths[-1])
    others = sets_it.sub("", texts.get(path, "")).rstrip("\n")
    path.touch(0o600)  # the new file takes its permissions
    write_atomically(path, f"{others}\n{name}={value}\n".lstrip("\n").encode())
    load_keys(Path.cwd(), folder.absolute())
    if variable(name) != value:
        what = tr("The key is saved, but {name} is also set on this computer, and wins.", name=name)
        raise UserError(what, tr("Remove that variable, and start csv-evals again."))


def warm_up(settings: Settings) -> None:
    """An SDK takes a second to import, which is better spent while the prompt is being read."""
    for model in chosen_models(settings):
        _import_in_background(model.provider)


@cache
def _import_in_background(provider: str) -> None:
    threading.Thread(target=import_sdk, args=(provider,), daemon=True).start()
