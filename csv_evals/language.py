"""The language of messages. English is in the code, and Russian in gettext catalogues.

Write each message as one literal with named values, so that a test can find it:
`tr("the answer lacks {words}", words=words)`.
"""

import gettext
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Literal

Language = Literal["en", "ru"]
LANGUAGES: tuple[Language, ...] = ("en", "ru")
LOCALE = Path(__file__).with_name("locale")
RUSSIAN_PLURALS = (
    "nplurals=3; plural=n%10==1 && n%100!=11 ? 0"
    " : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2;"
)


@dataclass
class _Reader:
    language: Language
    rewordings: Mapping[str, str]


# One for the process, as worker threads word messages too. A server has one for each request.
_default_reader = _Reader("en", {})
_reader = ContextVar("reader", default=_default_reader)


def set_language(language: Language) -> None:
    _reader.get().language = _default_reader.language = language


def current_language() -> Language:
    return _reader.get().language


def current_wording() -> tuple[Language, Mapping[str, str]]:
    """What `own_wording` takes, for another process to word messages alike."""
    return _reader.get().language, _reader.get().rewordings


@contextmanager
def own_wording(language: Language, rewordings: Mapping[str, str]) -> Iterator[None]:
    """A language that other threads cannot change, and messages to show in place of others."""
    token = _reader.set(_Reader(language, rewordings))
    try:
        yield
    finally:
        _reader.reset(token)


def tr(message: str, /, **values: object) -> str:
    reader = _reader.get()
    translated = reader.rewordings.get(message, message)
    if translated and reader.language != "en":
        translated = _catalogue(reader.language).gettext(translated)
    return translated.format_map(values) if values else translated


def tr_n(singular: str, plural: str, n: int, /, **values: object) -> str:
    """The form that suits `n`, which the message names as `{n}`."""
    return _catalogue(current_language()).ngettext(singular, plural, n).format(n=n, **values)


def grouped(count: int) -> str:
    """To a Russian reader, 1,350 is a fraction."""
    return f"{count:,}" if current_language() == "en" else str(count)


def translatable(message: str) -> str:
    """Mark a constant, which is given to `tr` when it is shown."""
    return message


@cache
def _catalogue(language: Language) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    import polib

    # Compiled here, so that there is no build step and no binary file to go stale.
    whole = polib.POFile()
    whole.metadata = {"Content-Type": "text/plain; charset=utf-8", "Plural-Forms": RUSSIAN_PLURALS}
    for path in sorted((LOCALE / language).glob("*.po")):
        whole.extend(polib.pofile(path.read_text(encoding="utf-8")))
    return gettext.GNUTranslations(BytesIO(whole.to_binary()))
