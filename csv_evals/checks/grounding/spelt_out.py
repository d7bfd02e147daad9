"""Numbers in English and Russian words."""

import re
from collections.abc import Iterator

from csv_evals.checks.grounding.numbers import PERCENT, SCALE, Number, power_of
from csv_evals.checks.patterns import lazy

WORD = lazy(r"[^\W\d_]+")
_PERCENT = lazy(rf" ?(?:{PERCENT})")
_STEPS = [*range(20), *range(20, 100, 10), *range(100, 1000, 100)]
_ENGLISH = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
    ninety"""
_RUSSIAN = """ноль/нуля один/одна/одно/одну/одного/одной два/две/двух/двум/двое три/трех/трем/трое
    четыре/четырех пять шесть семь/семи восемь/восьми девять десять одиннадцать двенадцать
    тринадцать четырнадцать пятнадцать шестнадцать семнадцать восемнадцать девятнадцать двадцать
    тридцать сорок/сорока пятьдесят/пятидесяти шестьдесят/шестидесяти семьдесят/семидесяти
    восемьдесят/восьмидесяти девяносто/девяноста сто/ста двести/двухсот триста/трехсот
    четыреста/четырехсот пятьсот/пятисот шестьсот/шестисот семьсот/семисот восемьсот/восьмисот
    девятьсот/девятисот"""
_ENGLISH_PLACES = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_RUSSIAN_PLACES = """перв втор трет четверт пят шест седьм восьм девят десят одиннадцат двенадцат
    тринадцат четырнадцат пятнадцат шестнадцат семнадцат восемнадцат девятнадцат двадцат"""
_ENDINGS = ("ого", "ому", "ое", "ьего", "ьему", "ье")
ORDINALS = dict(enumerate(_ENGLISH_PLACES.split(), 1))
ORDINAL_WORDS = {word: place for place, word in ORDINALS.items()} | {"thirtieth": 30}
ORDINAL_WORDS |= {
    stem + ending: place
    for place, stem in [*enumerate(_RUSSIAN_PLACES.split(), 1), (30, "тридцат")]
    for ending in (_ENDINGS[3:] if stem == "трет" else _ENDINGS[:3])
}
_ANY_ENDING = r"(?:ь?[ыиоае]?[йяеюмх]|[оь]е?(?:го|му)|ую)"
PLACE_WORDS = {  # a pattern for each, in any gender and case
    place: f"{ORDINALS[place]}|{stem.replace('е', '[её]')}{_ANY_ENDING}"
    for place, stem in enumerate(_RUSSIAN_PLACES.split(), 1)
}
ORDINAL = (
    rf"(?:(?P<tens>twenty|thirty|двадцать|тридцать)[ -])?(?P<place>{'|'.join(ORDINAL_WORDS)})\b"
)

VALUES: dict[str, float] = {
    form: value
    for words in (_ENGLISH, _RUSSIAN)
    for forms, value in zip(words.split(), _STEPS, strict=False)
    for form in forms.split("/")
}
VALUES |= {"полтора": 1.5, "полторы": 1.5}
VALUES |= {"полутора": 1.5, "одним": 1, "одном": 1, "двумя": 2, "тремя": 3, "четырьмя": 4}
VALUES |= {
    word[:-1] + ending: value
    for word, value in VALUES.items()
    if word.endswith("ть")
    for ending in ("и", "ью")
}
_ALONE = {"hundred", "thousand", "million", "billion", "тысяча", "тысячу", "миллион", "миллиард"}
VALUES |= {"двухстах": 200, "трехстах": 300, "четырехстах": 400, "пятистах": 500}
VALUES |= {"полтысячи": 500, "полмиллиона": 5e5, "полумиллиона": 5e5, "полмиллиарда": 5e8}
GROUPS = {"hundred": 100, "сотни": 100, "сотен": 100, "dozen": 12, "десятка": 10, "десятков": 10}
PARTS = {"half": 1 / 2, "quarter": 1 / 4, "third": 1 / 3, "четверть": 1 / 4, "треть": 1 / 3}
_PART_OF_SCALE = lazy(
    rf"(?:(two|three)[ -])?({'|'.join(PARTS)})s?(?: of)?[ -](?:a[ -])?({SCALE})\b"
)
_PART_OF_POINT = lazy(
    r"(half|quarter|четверть)(?:-point|(?<=half) a point|(?: of)?[ -](?:a )?"
    r"(?:percentage[ -]point|per ?cent\b|процентного пункта|процента))|полпроцента"
)
# "Grew by a quarter" and "a third below" are percentages, if loose ones.
_SHARES = {
    "third": 100 / 3,
    "quarter": 25,
    "fifth": 20,
    "tenth": 10,
    "треть": 100 / 3,
    "четверть": 25,
}
_BY = ("by a ", "by about a ", "by almost a ", "by nearly a ", "by over a ", "на ")
_MEASURED = lazy(r"-| (?:of|past|to [a-z]+|point|час\w*|пункт\w*|века|финал\w*)\b")
_COMPARED = lazy(r" (?:above|below|higher|lower|more|less|cheaper)\b")
STARTERS = frozenset(VALUES) | _ALONE | PARTS.keys() | _SHARES.keys() | {"полпроцента"}
_NEXT = lazy(r"(?: (?P<joint>and a|and|point|с) |[ -])(?P<word>[^\W\d_]+)")


def place_of(ordinal: re.Match[str]) -> int:
    return int(VALUES.get(ordinal["tens"], 0)) + ORDINAL_WORDS[ordinal["place"]]


def find_spelt_out(text: str) -> Iterator[Number]:
    end = 0
    for first in WORD.finditer(text):
        if first[0] in STARTERS and first.start() >= end:
            start = first.start()
            if part := _PART_OF_SCALE.match(text, start):  # "half a million"
                value = VALUES.get(part[1], 1) * PARTS[part[2]] * 10 ** power_of(part[3])
                end = part.end()
                yield Number(start, end, ((value, value / 5),), in_words=True)
                continue
            if part := _PART_OF_POINT.match(text, start):
                end, value = part.end(), PARTS[part[1] or "half"]
                yield Number(start, end, ((value, 0.01),), percent=True, in_words=True)
                continue
            if first[0] in _SHARES:
                if _is_a_share(text, *first.span()):
                    value, end = _SHARES[first[0]], first.end()
                    yield Number(start, end, ((value, value / 4),), percent=True, in_words=True)
                continue
            if first[0] in _ALONE and text[max(start - 2, 0) : start] == "a ":
                start -= 2
            elif first[0] in PARTS or (first[0] in _ALONE and first[0].isascii()):
                continue  # "$ million" heads a column
            value, step, end = _read(text, first)
            if percent := _PERCENT.match(text, end):
                end = percent.end()
            yield Number(start, end, ((value, step),), percent=bool(percent), in_words=True)


def _is_a_share(text: str, start: int, end: int) -> bool:
    if text.endswith(_BY, 0, start):
        return not _MEASURED.match(text, end)
    return text.endswith(" a ", 0, start) and bool(_COMPARED.match(text, end))


def _read(text: str, first: re.Match[str]) -> tuple[float, float, int]:
    """The value of the longest run of words that makes one number, its step and its end."""
    total, part, step, room = 0.0, 0.0, 1.0, 1000.0
    word, joint, end, taken = first[0], None, first.end(), first.end()
    while True:
        goes_on = not joint or (joint == "and" and room >= 100)
        if word in ("half", "половиной") and joint in ("and a", "с"):
            part, step, room = part + 0.5, 0.1, 0
        elif word in VALUES and (joint == "point" or 1e-6 < step < 1) and VALUES[word] < 10:
            step /= 10
            part += VALUES[word] * step
        elif word in VALUES and VALUES[word] < room and goes_on:
            part, step = part + VALUES[word], 1 if VALUES[word] % 1 == 0 else 0.1
            room = 100 if VALUES[word] >= 100 else 10 if VALUES[word] >= 20 else 0
        elif word in GROUPS and not joint and part < 100:
            part, room = (part or 1) * GROUPS[word], GROUPS[word]
            step *= GROUPS[word] if word != "hundred" else 1
        elif len(word) > 2 and not joint and (part or not total) and (power := power_of(word)):
            total, part, step, room = total + (part or 1) * 10**power, 0, step * 10**power, 1000
        else:
            break
        taken = end
        if not (following := _NEXT.match(text, end)):
            break
        word, joint, end = following["word"], following["joint"], following.end()
    return round(total + part, 9), step, taken
