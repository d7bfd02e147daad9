"""People's names in running text, known by word lists and by the words around them."""

import re
import tomllib
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from csv_evals.checks.patterns import lazy

PARTICLES = ("van", "von", "de", "der", "da", "del", "al")
# Capitals alone are a ticker, and one in the middle is a brand's, as in PayPal.
CAPITALISED = r"(?:O['’]|Ma?c)?[A-ZÀ-ÞА-ЯЁ][a-zß-ÿа-яё]+"
WORD = lazy(rf"(?:{CAPITALISED}(?:-{CAPITALISED})?(?![\w@])|[A-ZА-ЯЁ]\.)")
RUN = lazy(
    rf"(?<![\w/@#$-])(?<!\w\.)(?:(?:[A-ZА-ЯЁ]\.|{CAPITALISED}(?:-{CAPITALISED})?(?![\w@]))"
    rf"(?: (?:(?:{'|'.join(PARTICLES)}) )*|(?<=\.))?)+"
)
LONGEST_NAME = 3  # words
CUE_REACH = 40  # characters before a name

# Each of these ends where the name starts.
TITLE = lazy(
    r"(?:\b(?:Mr|Mrs|Ms|Mx|Miss|Prof)\.?|\bDr\.|(?i:\bг-н|\bг-жа|\bгосподин|\bгоспожа)) \Z"
)
GREETING = lazy(
    r"(?i)\b(?:hi|hello|hey|dear|thanks|thank you|welcome(?: back)?|good (?:morning"
    r"|afternoon|evening)|привет|здравствуй(?:те)?|добр(?:ый|ое) \w+|уважаем(?:ый|ая)|спасибо)"
    r",? \Z"
)
SIGN_OFF = lazy(
    r"(?i)(?:(?:\b(?:regards|sincerely|cheers|best wishes|с уважением),?\s"
    r"|\b(?:thanks|thank you|best|yours|спасибо)[,.!]? ?\r?\n)\s*)\Z"
)
INTRODUCTION = lazy(
    r"(?i)(?:\b(?:i['’]?m|i am|this is|call me|named|called|speaking (?:to|with)|wife|husband|son"
    r"|daughter|mother|father|brother|sister|friend|colleague|boss|manager|я|это|жена|муж|сын|дочь"
    r"|брат|сестра|менеджер|курьер|оператор),? |(?:\n|[.!?] )[—–-]{1,2} ?)\Z"
)
OWN_INTRODUCTION = lazy(
    r"(?i)\b(?:i['’]?m|i am|call me|my (?:wife|husband|son|daughter|mother|father|brother"
    r"|sister|friend|colleague|boss)),? \Z"
)
# And these start where it ends.
SPOKEN_TO = lazy(r", (?:your?|thanks?|please|ваш\w*|в[ыа][мс]?|здравствуйте|добрый|спасибо)\b")
ENDS_PHRASE = lazy(r" ?(?:[,.!?:;)—–-]|\r?\n|\Z)")
ENDS_LINE = lazy(r"[.,]?[ \t]*(?:\r?\n|\Z)")
# People who type without capitals still introduce themselves.
UNCAPITALISED = lazy(
    r"(?:(?P<sure>(?i:my name(?: is|['’]s)|меня зовут))|(?i:\b(?:i['’]?m|i am|this is|hi|hello)),?)"
    r" (?=(?P<name>[a-zа-яё]{2,}(?: [a-zа-яё]{2,}){0,2})\b)"
)


class Kind(IntEnum):
    """What a word is, from the least like a name to the most."""

    ORDINARY = 0
    UNKNOWN = 1
    AMBIGUOUS = 2  # a name, but also a word, a place or a brand
    NAME = 3


def find_names(text: str, is_reply: bool = False) -> Iterator[tuple[int, int]]:
    """An assistant's reply greets a person and signs as a company. A user's message is the reverse.

    In those places an unknown word is taken for a name.
    """
    text = text.replace("\\n", " \n")  # as a tool's JSON ends a line; no place moves
    for run in RUN.finditer(text):
        words = list(WORD.finditer(text, *run.span()))
        while words:
            length = _name_length(text, words, is_reply)
            if length and not _names_a_thing(text, words[0].start(), words[length - 1].end()):
                yield words[0].start(), words[length - 1].end()
            del words[: length or 1]
    yield from _uncapitalised_names(text)


def _name_length(text: str, words: list[re.Match[str]], is_reply: bool) -> int:
    """How many of these words, counted from the first, make a name."""
    kinds = []
    for word in words[:LONGEST_NAME]:
        if (kind := kind_of(word[0])) is Kind.ORDINARY:
            break
        kinds.append(kind)
    spelt = [word[0] for word in words[: len(kinds)]]
    if all(word.endswith(".") for word in spelt):
        return 0
    start, end = words[0].start(), words[len(kinds) - 1].end()
    before = text[max(0, start - CUE_REACH) : start]
    is_greeted = GREETING.search(before) and ENDS_PHRASE.match(text, end)
    has_signed = SIGN_OFF.search(before) and ENDS_LINE.match(text, end)
    if kinds[0] is Kind.NAME or TITLE.search(before) or (is_greeted if is_reply else has_signed):
        return len(kinds)
    if len(kinds) == 1:
        is_full_name = False
    elif not is_reply and OWN_INTRODUCTION.search(before):
        is_full_name = True
    elif spelt[0].isascii():
        is_full_name = kinds[0] is Kind.AMBIGUOUS and spelt[-1] in _words("surnames")
    else:  # Russian has no Title Case, so a capital next to a name is part of it
        is_full_name = Kind.NAME in kinds or min(kinds) is Kind.AMBIGUOUS
    has_cue = is_greeted or has_signed or INTRODUCTION.search(before) or SPOKEN_TO.match(text, end)
    return len(kinds) if is_full_name or (has_cue and kinds[0] is Kind.AMBIGUOUS) else 0


def _names_a_thing(text: str, start: int, end: int) -> bool:
    """As in "Charles Schwab", "St. Louis", "Martin Street", "Ben & Co" and «ул. Гагарина»."""
    low, high = max(0, start - CUE_REACH), end + CUE_REACH
    words = re.findall(r"\w+", text[start:end].lower())[1:]
    words += re.findall(r"\A,? (inc|ltd|llc|plc)\b", text[end:high].lower())
    return bool(
        not _words("in_things").isdisjoint(words)
        or text[end:high].startswith(" & ")
        or _before_things().search(text, low, start)
        or any(m.start() < end and start < m.end() for m in _public().finditer(text, low, high))
    )


def _uncapitalised_names(text: str) -> Iterator[tuple[int, int]]:
    for match in UNCAPITALISED.finditer(text):
        first, *others = (word.title() for word in match["name"].split())
        if kind_of(first) >= (Kind.AMBIGUOUS if match["sure"] else Kind.NAME):
            length = len(first)
            for word in others:
                if kind_of(word) is not Kind.NAME and word not in _words("surnames"):
                    break
                length += 1 + len(word)
            yield match.start("name"), match.start("name") + length


@lru_cache(maxsize=20_000)
def kind_of(word: str) -> Kind:
    """`word` is capitalised, or an initial."""
    if word.endswith("."):
        return Kind.UNKNOWN
    if not _words("given").isdisjoint(word.split("-")):
        return Kind.NAME
    if word in _words("ambiguous"):
        return Kind.AMBIGUOUS
    if re.match("[А-ЯЁ]", word):
        return max(map(_russian_kind, word.lower().split("-")))
    return Kind.ORDINARY if word.lower() in _words("ordinary") else Kind.UNKNOWN


def _russian_kind(word: str) -> Kind:
    if not _dictionary().word_is_known(word):
        return Kind.UNKNOWN  # its guesses take many companies for people
    parses = _dictionary().parse(word)
    as_name = sum(p.score for p in parses if {"Name", "Surn", "Patr"} & p.tag.grammemes)
    return Kind.NAME if as_name > 0.55 else Kind.AMBIGUOUS if as_name else Kind.ORDINARY


@cache
def _dictionary() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(_lists()[name].split())


def _phrases(name: str) -> list[str]:
    return re.split(r",\s", _lists()[name].strip())


@cache
def _before_things() -> re.Pattern[str]:
    def pattern(word: str) -> str:
        if word.isascii():
            return rf"{word}\.?"
        return re.escape(word) if word.endswith(".") else rf"{word}[аеиоуыя]?[йм]?"

    words = "|".join(map(pattern, _phrases("before_things")))
    # Russian puts a brand in quotes, and «во Владимир» is a town.
    return re.compile(rf"(?i)(?:\b(?:{words})[ -]?|«|\bво? )\Z")


@cache
def _public() -> re.Pattern[str]:
    def pattern(name: str) -> str:
        if name.isascii():
            return re.escape(name).replace("'", "['’]")
        return " ".join(re.sub("(?:ий|[аяйь])$", "", word) + r"\w{0,3}" for word in name.split())

    return re.compile(rf"\b(?:{'|'.join(map(pattern, _phrases('public')))})\b")
