"""Limits on an answer's length, as people write them: `at most 200 words`, `3-5 sentences`."""

import re
from functools import cache

from csv_evals.checks.criterion import Test
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.lengths import about, bound, counted, length
from csv_evals.checks.names import key, read_name, spelt_out
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr
from csv_evals.records import Record

# Length checks are a relation, a count and a unit, in the order that people say them.
RELATIONS = {
    "at most": "max/maximum/within/<=/≤/до/максимум/макс/limit/лимит/уложиться, up to,"
    " or less/fewer, fit/fits in/into, или меньше/менее, в пределах",
    "fewer than": "under/below/</менее/меньше/короче, less/shorter than, менее/меньше/короче чем",
    "at least": "min/minimum/>=/≥/+/от/минимум/мин, or more, как минимум, хотя бы,"
    " или/и больше/более",
    "more than": "over/above/exceed/exceeds/>/превышать/превышает/более/больше/длиннее/свыше,"
    " longer/greater than, более/больше/длиннее чем",
    "exactly": "=/only/just/ровно/только/строго/всего",
}
UNITS = {
    "words": "word/слов/слова/слово/словом/словах/словами",
    "sentences": "sentence/предложений/предложения/предложение/предложением/предложениях"
    "/предложениями",
    "characters": "character/chars/symbols/символов/символа/символ/знаков/знака/знак",
    "lines": "line/liner/строк/строки/строка/строку/строкой",
    "paragraphs": "paragraph/абзацев/абзаца/абзац/абзацем/абзацах",
    "list items": "bullet/bullets/item/items/пунктов/пункта/пункт/пунктах/пунктами/буллета/буллетов"
    "/буллита/буллитов, bullet/numbered point/points, numbered steps/items",
    "hashtags": "hashtag/хэштег/хэштега/хэштегов/хештег/хештега/хештегов",
    "emojis": "emoji/эмодзи/смайлик/смайлика/смайликов",
    "question marks": "question/questions/вопрос/вопроса/вопросов, question mark",
    "exclamation marks": "exclamation mark/point/points, восклицательный знак/знака/знаков",
}
# These say nothing about a length: `keep the answer under 50 words`, `список из 3 пунктов`.
_LENGTH_FILLERS = (
    "long length total must should be is has have use uses contain contains keep it stay answer"
    " reply response in of with list count длина длиной объем объемом ответ ответа ответить текст"
    " должен быть содержит в из список списке списка"
)
LENGTH_FILLERS = frozenset(_LENGTH_FILLERS.split())
OPPOSITES = {"more than": "at most", "fewer than": "at least"}
COUNT = r"(\d{1,3}(?: \d{3})+|\d{1,9})"
ROUGHLY = lazy(r"(?:about|around|roughly|approximately|около|примерно|~) ?")
# The ending of «2-х», and what kind of list it is.
NO_BEARING = lazy(
    r"(?<=\d )(?:х|ух|ех|ти|ми) |(?:numbered|bulleted|нумерованн|маркированн) (?=list|спис)"
)


class Limit(Record, frozen=True):
    reading: str
    test: Test


@cache
def relation_wordings() -> dict[str, str]:
    return _by_wording(RELATIONS)


@cache
def unit_wordings() -> dict[str, str]:
    return _by_wording(UNITS)


def _by_wording(table: dict[str, str]) -> dict[str, str]:
    return {
        _without_fillers(key(wording)): name
        for name in table
        for wording in (name, *spelt_out(table[name]))
    }


def _without_fillers(name: str) -> str:
    return " ".join(word for word in name.split() if word not in LENGTH_FILLERS)


def is_limit(typed: str) -> bool:
    return find_limit(typed) is not None


def find_limit(typed: str, opposite: bool = False) -> Limit | None:
    """`at most 200 words`, `200 words max` or `3-5 sentences`. A `no` before it is left out.

    With `opposite`, `more than` is read as `at most`, and what has no opposite gives None.
    """
    if _unit_words().isdisjoint(read_name(typed)[0].split()):
        return None
    typed = _in_digits(typed)
    name = _without_fillers(NO_BEARING.sub("", read_name(typed)[0]))
    if "пункт" in name and re.search(r"[3-9]\d|\d{3}", name):
        return None  # a price moves by these too
    if re.search(r"\d\s*(?:[-–—]|and|to|or|до|или)\s*\d", typed):
        return None if opposite else _range(typed, name)
    if not (count := re.search(rf"\b{COUNT}\b", name)):
        return None
    number = int(count[0].replace(" ", ""))
    rest = " ".join(name.replace(count[0], " ", 1).split())
    rough = ROUGHLY.match(rest)
    if unit := unit_wordings().get(rest[rough.end() :] if rough else rest):
        # A password has 8 characters, and an order 2 items.
        is_value = (unit == "characters" and number < 40) or re.fullmatch(r"\d+ items?", typed)
        is_label = count.start() and not rough  # `line 3`
        return None if is_value or is_label or opposite else _bare_count(number, unit, bool(rough))
    return _bound(number, rest, opposite)


def _range(typed: str, name: str) -> Limit | None:
    ends = re.findall(r"\d+(?:[ ,]\d{3}\b)*", typed)
    rest = re.sub(r"^(?:between |from |от )?[\d ]+(?:(?:and|to|or|до|или)[\d ]+)?", "", name)
    if len(ends) != 2 or not (unit := unit_wordings().get(rest)):
        return None
    low, high = sorted(int(re.sub(r"\D", "", end)[:9]) for end in ends)
    reading = tr("{low} to {high}", low=low, high=counted(high, unit))
    return Limit(reading, length(unit, ("at least", low), ("at most", high)))


def _bound(number: int, words: str, opposite: bool) -> Limit | None:
    """`words` are a unit and a relation, in any order."""
    for wording, unit in unit_wordings().items():
        before, found, after = f" {words} ".partition(f" {wording} ")
        if found and (relation := relation_wordings().get(" ".join(f"{before} {after}".split()))):
            if not (relation := OPPOSITES.get(relation) if opposite else relation):
                return None
            return Limit(bound(relation, counted(number, unit)), length(unit, (relation, number)))
    return None


def _bare_count(count: int, unit: str, is_rough: bool) -> Limit:
    """`3 sentences` are three, but nobody wants exactly 200 words."""
    if is_rough or (count > 10 and unit in ("words", "characters")):
        return Limit(tr("about {count}", count=counted(count, unit)), about(unit, count))
    return Limit(bound("exactly", counted(count, unit)), length(unit, ("exactly", count)))


def _in_digits(typed: str) -> str:
    if re.search(r"\d", typed):
        return typed
    spelt = Text(re.sub(r"(?i)\b(?:single|одним|одном)\b", "one", typed))
    typed = spelt.folded
    for number in reversed(spelt.numbers):
        typed = f"{typed[: number.start]}{number.value:.0f}{typed[number.end :]}"
    return typed


@cache
def _unit_words() -> frozenset[str]:
    return frozenset(wording.split()[-1] for wording in unit_wordings())
