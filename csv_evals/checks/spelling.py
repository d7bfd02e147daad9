"""Other spellings of a name or a code that is not in the answer as it was typed."""

import re
import unicodedata
from functools import lru_cache

from csv_evals.checks import in_words, lexicon
from csv_evals.checks.grounding.lexicon import find_terms
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.normalize import fold, folded_answer
from csv_evals.checks.patterns import lazy
from csv_evals.checks.words import ADDRESS, Words

# A ticker is itself in a pair or with a period: BTCUSDT, RSI14.
TICKER_TAIL = r"(?:USD[TC]?|EUR|RUB|\d+)"
SITE = lazy(r"(?i)(?:https?://(?:www\.)?|www\.)(\S+?)/?")
VERSION = lazy(r"v?(\d+(?:\.\d+){2,3})")
ACCENT = lazy(r"(?<=[A-Za-z])[\u0300-\u036f]+")
QUARTER = lazy(r"Q([1-4])(?: \d{4})?")
QUARTER_NAMES = (
    r"first|перв\w+|I",
    r"second|втор\w+|II",
    r"third|трет\w+|III",
    r"fourth|четв\w+|IV",
)
# Words can stand for the sign: "18 or older", "10 times", "1 to 2".
MARKED_NUMBER = lazy(r"\d+(?:\.\d+)?(?:[+xх×]|:\d(?:\.\d+)?)")
TITLED_NAME = lazy(r"(?:Dr|Mrs?|Ms|Prof)\.? ([A-Z][^\W\d]+)")
ABBREVIATION = lazy(r"[A-ZА-Я]{2,5}|[A-Z]o[A-Z]")
IDENTIFIER = lazy(r"\b(?=[\w-]{4})(?=[\w-]*\d)[A-ZА-Я][A-ZА-Я\d-]+\b")
FIGURE = lazy(r"\d+(?:[.,]\d+)?")
TWO_WORDS = lazy(r"(\w+) (\w+)")
PAIR = lazy(r"([A-Z]{3,4}?)(USD[TC]?|EUR|RUB|GBP|JPY|CHF|CNY|CAD|AUD|BTC)")
INITIALS = r"[A-ZА-Я]\.(?: ?[A-ZА-Я]\.?)?"
LAST_NAME = r"([A-ZА-Я][^\W\d]{3,})"
WITH_INITIALS = lazy(rf"{LAST_NAME} {INITIALS}|(?:[DM]rs?\.? )?{INITIALS} {LAST_NAME}")
LONGER_PLACE = lazy(
    r"New (?:York|Mexico|Jersey|England|Hampshire|Orleans|Guinea)|West Virginia|Northern Ireland"
    r"|South (?:Sudan|America)|Latin America|Нижн\w+ Новгород|Нью-Йорк|Латинск\w+ Америк"
)
SURNAME = lazy(r"\b[А-Я][а-яё]{2,}(?:ов|[её]в|ин|ын)(а|ым|ой|)$")
FULL_NAME = lazy(r"([A-ZА-Я][^\W\d]+) ([A-ZА-Я][^\W\d]{3,})")


def same_name(typed: str, answer: str) -> list[str]:
    """Pieces of the answer that are the name for sure: `BTC` in "BTCUSDT", `U.S.` as "US"."""
    if _is_abbreviation(typed) and typed in answer:
        glued = rf"\b(?:{typed}{TICKER_TAIL}|\d+{typed})\b"
        if pieces := re.findall(glued, answer):
            return pieces
    if version := VERSION.fullmatch(typed):
        return re.findall(rf"(?<![\w.])v?{re.escape(version[1])}(?!\.?\d)", answer)
    if site := SITE.fullmatch(typed):
        text, spans = Words(site[1]).search(answer)
        return [text[start:end] for start, end in spans]
    if "/" in answer and (pair := PAIR.fullmatch(typed)) and f"{pair[1]}/{pair[2]}" in answer:
        return [f"{pair[1]}/{pair[2]}"]
    if (name := FULL_NAME.fullmatch(typed)) and not typed.isascii():  # «Иванов Пётр»
        text, spans = Words(f"{name[2]} {name[1]}", any_form=True).search(answer)
        if spans:
            return [text[start:end] for start, end in spans]
    letters = _letters(typed)
    if (
        len(letters) < 2
        or ADDRESS.fullmatch(typed)
        or letters.lower() not in _letters_of_answer(answer)
    ):
        return []
    return _respelt(typed).findall(_without_accents(answer))


def other_name(typed: str, answer: str) -> str:
    """A piece of the answer that may name the same: an alias, a surname, initials spelt out."""
    folded = folded_answer(answer)
    for alias in _aliases(typed):
        text, spans = alias.search(answer) if alias.may_be_in(folded) else ("", [])
        # "us" and "la" are words, and abbreviations only in capitals.
        for piece in (text[start:end] for start, end in spans):
            if len(piece) > 3 or not (piece.islower() and piece.isascii()):
                return piece
    if ABBREVIATION.fullmatch(typed):
        found = _spelt_out(typed).search(answer)
    elif titled := TITLED_NAME.fullmatch(typed):  # with a first name, or with no title
        found = re.search(rf"\b{titled[1]}\b", answer)
    elif short := WITH_INITIALS.fullmatch(typed):
        found = re.search(rf"\b{(short[1] or short[2])[:-1]}\w{{1,3}}\b", answer)
    elif (name := FULL_NAME.fullmatch(typed)) and name[2][:-1] in answer:
        # With a middle name, or the surname alone. Another first name makes another person.
        first, last = name[1][:-1], name[2][:-1]
        found = re.search(
            rf"\b{first}\w{{0,3}} [A-ZА-Я][\w.]{{1,20}} {last}\w{{0,3}}\b"
            rf"|(?:^|(?<=[^\w ] )|\b[a-zа-яё]+ ){last}\w{{1,3}}\b(?! [A-ZА-Я])",
            answer,
        )
    elif holiday := in_words.HOLIDAY.fullmatch(fold(typed)):
        return _on_the_day(in_words.day_of(holiday), answer)
    elif quarter := QUARTER.fullmatch(typed):
        found = _quarter_in_words(int(quarter[1])).search(answer)
    elif MARKED_NUMBER.fullmatch(typed):
        numbers = map(re.escape, re.findall(r"\d+(?:\.\d+)?", typed))
        found = re.search(rf"(?<![\w.,]){r'[^0-9]{1,8}'.join(numbers)}(?![.,]?\d)", answer)
    else:
        found = None
    return found[0] if found else _with_its_figures(typed, answer)


def _on_the_day(day: str, answer: str) -> str:
    text, wanted = read(answer), Text(day).dates[0].readings[0]
    return next((text.quote(d) for d in text.dates if d.readings[0][1:] == wanted[1:]), "")


def _with_its_figures(typed: str, answer: str) -> str:
    """Shorthand is known by its figures or its code: `UST 10y 4.28%`, `PNR X7K2QM`."""
    if " " in typed and (code := IDENTIFIER.search(typed)) and code[0] in answer:
        return code[0]
    figures = FIGURE.findall(typed)
    if len(figures) < 2 or IDENTIFIER.fullmatch(typed):
        return ""
    given = {number.value: read(answer).quote(number) for number in read(answer).numbers}
    values = [float(each.replace(",", ".")) for each in figures]
    return given[values[-1]] if all(value in given for value in values) else ""


@lru_cache(maxsize=1000)
def is_shorthand(typed: str) -> bool:
    """Whether an answer may spell a name out in ways that no rule lists: `ESTA`, `2br/2ba`.

    A plain name, a ticker, an address and a code have no such ways.
    """
    is_plain = typed.istitle() and not any(map(str.isdecimal, typed))
    is_security = [word for word, _ in _securities(typed)] == [typed]
    is_everyday = fold(typed) in lexicon.entries(lexicon.language_of(typed.lower()), "everyday")
    has_form = any(each.fullmatch(typed) for each in (ADDRESS, IDENTIFIER, QUARTER, MARKED_NUMBER))
    return not (is_plain or is_security or is_everyday or has_form or _aliases(typed))


def with_shared_word(typed: str, answer: str) -> str:
    """`Apple Pay` in "Apple and Google Pay"."""
    name = TWO_WORDS.fullmatch(typed)
    if not name or name[1] not in answer:
        return ""
    found = re.search(rf"\b{name[1]}(?:, \w+){{0,5}},? (?:and|or|и|или) \w+ {name[2]}\b", answer)
    return found[0] if found else ""


def initials(typed: str, answer: str) -> str:
    """`система быстрых платежей` as «СБП», if the answer has that."""
    words = [word for word in typed.replace("-", " ").split() if len(word) > 3]
    short = "".join(word[0] for word in words).upper()
    is_there = len(short) > 2 and short in answer and re.search(rf"\b{short}\b", answer)
    return short if is_there else ""


def is_in_longer_name(text: str, start: int) -> bool:
    """`York` is not "New York"."""
    places = LONGER_PLACE.finditer(text, max(start - 12, 0), start + 12)
    return any(place.start() < start < place.end() for place in places)


def is_other_gender(typed: str, written: str) -> bool:
    """`Белова` is not «Белов», nor `Белов` «Беловой». The two share most other forms."""
    ours, theirs = (SURNAME.search(each) for each in (typed, written))
    if not (ours and theirs):
        return False
    return theirs[1] in ("", "ым") if ours[1] == "а" else (ours[1], theirs[1]) == ("", "ой")


def same_security(typed: str, answer: str) -> str:
    """A ticker or a name in the answer that stands for the same security or coin."""
    wanted = _securities(typed)
    if len(wanted) != 1 or wanted[0][0] != typed:
        return ""
    return next((word for word, names in _securities(answer) if names & wanted[0][1]), "")


@lru_cache(maxsize=16)
def _securities(text: str) -> list[tuple[str, frozenset[str]]]:
    terms = find_terms(read(text).folded, text, 0, len(text))
    return [(text[t.start : t.end], t.meaning.names) for t in terms if t.meaning.names]


def _quarter_in_words(quarter: int) -> re.Pattern[str]:
    ordinal = rf"{QUARTER_NAMES[quarter - 1]}|{quarter}[\w-]{{0,3}}"
    return lazy(rf"(?i)\b(?:(?:{ordinal})[ -](?:quarter|кв(?:артал\w*)?\b)|{quarter}Q)")


def are_aliases(first: str, second: str) -> bool:
    return _alias_key(second) in _alias_table().get(_alias_key(first), ())


def _is_abbreviation(typed: str) -> bool:
    return typed.isupper() and typed.isalpha()


def _without_accents(text: str) -> str:
    """Latin ones only: й is a letter of its own."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _letters(text: str) -> str:
    letters = _without_accents(text)
    for joint in " .'’^-":
        letters = letters.replace(joint, "")
    return letters


@lru_cache(maxsize=2)
def _letters_of_answer(answer: str) -> str:
    return _letters(answer).lower()


@lru_cache(maxsize=1000)
def _respelt(typed: str) -> re.Pattern[str]:
    """With or without its joints, in its own letter case. Joints between digits count."""

    def spelling(part: re.Match[str]) -> str:
        if part["joint"] is not None:
            return "[ .'’^-]{0,2}"
        before = part.string[max(part.start() - 1, 0) : part.start()]
        # `UnionPay` may be two words, and so may `BA117`.
        is_seam = part[0].isupper() and (before.islower() or before.isdecimal())
        is_seam |= part[0].isdecimal() and before.isupper()
        return "[ -]?" * is_seam + re.escape(part[0]) + (r"\.?" if part[0].isupper() else "")

    parts = r"\d+(?:[ .-]\d+)*|(?P<joint>[ .'’^-]+)|."
    return re.compile(rf"(?<!\w){re.sub(parts, spelling, _without_accents(typed))}(?!\w|\.\w)")


@lru_cache(maxsize=1000)
def _spelt_out(abbreviation: str) -> re.Pattern[str]:
    """Words with these initials. Two letters fit by chance, unless the words are long or names."""
    letters = [letter for letter in abbreviation if letter.isupper()]
    rest = r"\w{7,}" if len(letters) == 2 else r"(?:\w{3,}|\.(?= ))"
    any_words = r"[ -](?:по )?".join(letter + rest for letter in letters)
    names = r"[ -](?:(?:of|for|and) )?".join(letter + r"[a-zа-яё]{3,}" for letter in letters)
    return re.compile(rf"\b(?:{names}|(?i:{any_words}))")


def _alias_key(name: str) -> str:
    return fold(name).replace(".", "").replace("-", " ").removeprefix("the ")


@lru_cache(maxsize=1)
def _alias_table() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for line in lexicon.lines("aliases", "aliases"):
        names = line.split(", ")
        for name in names:
            table.setdefault(name, []).extend(other for other in names if other != name)
    return table


@lru_cache(maxsize=1000)
def _aliases(typed: str) -> list[Words]:
    others = _alias_table().get(_alias_key(typed), ())
    # A short English one is an abbreviation, with no other forms: "Suns" is not Sunday.
    return [Words(each, any_form=len(each) > 3 or not each.isascii()) for each in others]
