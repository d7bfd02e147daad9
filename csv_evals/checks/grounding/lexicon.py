"""The word lists in words/, and finding their phrases in a text.

A list has `[sections]` of lines like `key: phrase, phrase`. Hyphens, slashes and dots between a
phrase's words are ignored. A word that ends in `*` takes any short ending. A phrase with a capital
letter is found only with one. The longest phrase wins, and it may be in several lists.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.checks.forms import stemmer
from csv_evals.checks.grounding.dates import Moment
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record

TOKEN = lazy(r"[^\W\d_]+|\d+(?:[.,]\d+)*|[,;:=()|—–~≈<>@#№%°×→▲▼↑↓⬆⬇📈📉🔺🔻$€£¥₽₹₴₸₩₺¢]")
LONGEST_ENDING = 5
QUOTE_CURRENCIES = ("usdt", "usdc", "usd", "rub", "eur", "perp")
NOTHING: frozenset[Any] = frozenset()


class Meaning(Record, frozen=True):
    field: str = ""
    names: frozenset[str] = NOTHING  # the tickers that it may stand for
    unit: str = ""
    way: int = 0  # 1 for up, -1 for down
    period: str = ""
    weekday: int = 0  # from 1, for Monday
    cues: frozenset[str] = NOTHING


UNKNOWN = Meaning()
SPELT_OUT = Meaning(cues=frozenset({"spelt out"}))  # a heading's abbreviation, in full


class Term(msgspec.Struct, gc=False):
    """A phrase of the lexicon, or any other word."""

    start: int
    end: int
    word: str  # the first, in lower case
    meaning: Meaning
    # What it stands for in this text, given the input.
    field: str = ""
    owners: frozenset[str] = NOTHING
    moments: frozenset[Moment] = NOTHING
    number: Number | None = None


class _Node:
    """Where a phrase has got to, word by word."""

    def __init__(self) -> None:
        self.next: dict[str, _Node] = {}
        self.meaning = UNKNOWN
        self.capitalised: frozenset[str] = NOTHING  # tickers that it names only with a capital
        self.upper_case: frozenset[str] = NOTHING  # and only in capitals


class Lexicon:
    def __init__(self) -> None:
        self.root = _Node()
        self.words: set[str] = set()
        self.field_kinds: dict[str, str] = {}  # price, level, result, amount or reading
        self.unit_kinds: dict[str, str] = {}  # currency, time, mass and so on
        self.capitalised: set[str] = set()  # names that are ordinary words too
        self.currencies: dict[str, str] = {}  # of each ticker
        for section, key, phrases in _entries("fields"):
            self.field_kinds[key] = section
            self._set(phrases, field=key)
        for section, key, phrases in _entries("units"):
            self.unit_kinds[key] = section
            self._set(phrases, unit=key)
        for section, key, phrases in _entries("cues"):
            self._add_cue(section, key, phrases)
        self._add_cue("cue", "break", [","])
        for section, key, phrases in _entries("names"):
            self.currencies[key] = "" if section == "none" else section
            self._add_name(key, phrases)

    def _node(self, phrase: str) -> _Node:
        node = self.root
        for word in phrase.lower().split():
            self.words.add(word)
            node = node.next.get(word) or node.next.setdefault(word, _Node())
        return node

    def _set(self, phrases: list[str], **meaning: object) -> None:
        for node in map(self._node, phrases):
            node.meaning = replace(node.meaning, **meaning)

    def _add_cue(self, section: str, key: str, phrases: list[str]) -> None:
        if section == "way":
            self._set(phrases, way=1 if key == "up" else -1)
        elif section == "period":
            self._set(phrases, period=key)
        elif section == "weekday":
            self._set(phrases, weekday=int(key))
            self._add_cue("cue", "weekday", phrases)
        else:
            for node in map(self._node, phrases):
                node.meaning = replace(node.meaning, cues=node.meaning.cues | {key})

    def _add_name(self, ticker: str, phrases: list[str]) -> None:
        if ticker.isalpha():
            # A short ticker, or one like COST, is also an ordinary word.
            is_word = len(ticker) < 4 or ticker.lower() in ORDINARY_WORDS
            phrases = [*phrases, ticker if is_word else ticker.lower()]
        for phrase in phrases:
            node = self._node(phrase)
            if phrase.isupper():
                node.upper_case |= {ticker}
            elif phrase[0].isupper():
                node.capitalised |= {ticker}
                self.capitalised.add(phrase.lower())
            else:
                node.meaning = replace(node.meaning, names=node.meaning.names | {ticker})


ORDINARY_WORDS = frozenset(
    {"cost", "snow", "shop", "spot", "coin", "hood", "link", "atom", "head", "lent", "fees", "bane"}
)


def _entries(name: str) -> Iterator[tuple[str, str, list[str]]]:
    section = ""
    for line in (files(__package__) / "words" / f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            key, _, phrases = line.partition(": ")
            yield section, key, phrases.split(", ")


@cache
def lexicon() -> Lexicon:
    return Lexicon()


@lru_cache(maxsize=50_000)
def _spellings(word: str) -> tuple[str, ...]:
    """The entries that a word fits, the most exact first."""
    known = lexicon().words
    stems = (f"{word[:end]}*" for end in range(len(word), len(word) - LONGEST_ENDING - 1, -1))
    found = tuple(entry for entry in (word, *stems) if entry in known)
    if not found and (base := base_of_pair(word)):
        return (base,)
    return found


def base_of_pair(word: str) -> str:
    """The `btc` of `btcusdt`."""
    for quote in QUOTE_CURRENCIES:
        if word.endswith(quote) and word[: -len(quote)].upper() in lexicon().currencies:
            return word[: -len(quote)]
    return ""


@lru_cache(maxsize=50_000)
def _first_nodes(word: str) -> tuple[_Node, ...]:
    starts = lexicon().root.next
    return tuple(starts[entry] for entry in _spellings(word) if entry in starts)


@lru_cache(maxsize=50_000)
def _meaning(nodes: tuple[_Node, ...], written: str) -> Meaning:
    """All that the entries say of a phrase. Where they differ, the most exact one counts."""
    names: frozenset[str] = NOTHING
    for node in nodes:
        names = names or (
            node.meaning.names
            | (node.capitalised if written[:1].isupper() else NOTHING)
            | (node.upper_case if written.isupper() else NOTHING)
        )
    meanings = [node.meaning for node in nodes]
    if names and written.isupper() and not written.isascii():
        return Meaning(names=names)  # ПИК is no peak
    merged = Meaning(
        next((each.field for each in meanings if each.field), ""),
        names,
        next((each.unit for each in meanings if each.unit), ""),
        next((each.way for each in meanings if each.way), 0),
        next((each.period for each in meanings if each.period), ""),
        next((each.weekday for each in meanings if each.weekday), 0),
        NOTHING.union(*(each.cues for each in meanings)),
    )
    return UNKNOWN if merged == UNKNOWN else merged


def find_terms(folded: str, original: str, start: int, end: int) -> list[Term]:
    tokens = list(TOKEN.finditer(folded, start, end))
    terms, taken, count = [], 0, len(tokens)
    for at, token in enumerate(tokens):
        if at < taken:
            continue
        word, (first, last), meaning = token[0], token.span(), UNKNOWN
        # No phrase has a long number in it, and each would be new to the caches.
        nodes = _first_nodes(word) if word > ":" or len(word) < 5 else ()
        while nodes:
            stop = tokens[at].end()
            at += 1
            if (found := _meaning(nodes, original[first:stop])) is not UNKNOWN:
                last, meaning, taken = stop, found, at
            nodes = _following(nodes, tokens[at][0]) if at < count else ()
        terms.append(Term(first, last, word, meaning, meaning.field))
    return terms


@lru_cache(maxsize=50_000)
def _following(nodes: tuple[_Node, ...], word: str) -> tuple[_Node, ...]:
    spellings = _spellings(word) if any(node.next for node in nodes) else ()
    return tuple(node.next[entry] for node in nodes for entry in spellings if entry in node.next)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if word < ":":
        return word
    if not word.isascii() and word < "а":  # Nestlé is Nestle
        word = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() or word
    return str(stemmer("english" if word.isascii() else "russian").stemWord(word))


@lru_cache(maxsize=4096)
def field_kind(field: str) -> str:
    return lexicon().field_kinds.get(base_field(field), "")


def base_field(field: str) -> str:
    """The `ma` of `ma50`."""
    return field.rstrip("0123456789")


@lru_cache(maxsize=256)
def unit_kind(unit: str) -> str:
    return lexicon().unit_kinds.get(unit, "")
