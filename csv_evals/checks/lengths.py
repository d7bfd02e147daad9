"""Counting an answer's words, sentences, list items and the like."""

import operator
import re
from collections.abc import Callable

from csv_evals.checks.criterion import Finding, Subject, Test
from csv_evals.checks.normalize import tokens
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr, tr_n, translatable

WORD = lazy(r"[\u3040-\u9fff]|\w[^\s—\u3040-\u9fff]*")
UNSPACED = lazy(r"[\u3040-\u9fff]")
LETTER_OR_DIGIT = lazy(r"[\w\u3040-\u9fff]")
EMOJI = r"(?:[\U0001f000-\U0001faff\u2600-\u2712\u2714-\u27bf\u2b50\u2b55\u23e9-\u23fa]|.\ufe0f)"
# Not a ticket's number or a colour, but #CES2027 is one.
HASHTAG = r"(?<![\w#&/])#(?![A-Z]{1,4}-?(?!20\d\d\b)\d{3}|(?=\w*\d)[\dA-Fa-f]{6}\b)\d*[^\W\d]\w*"
LIST_MARK = lazy(
    r"(?m)^([ \t]*)(?:#+ |\*\*)?((?:[-*+–—]|\d{1,3}[.)]|(?i:step|шаг) \d\d?[.:)])(?:\*\*)?[ \t]+"
    r"|[•·▪◦‣●✓✔✅🔹🔸▫➡👉]\ufe0f?[ \t]*|\d\ufe0f?\u20e3[ \t]*|[a-hа-е]\)[ \t]+)"
    r"(?=[^\s*-]|[*-]+[^\s*-])"
)
# A full stop after one of these ends no sentence. After the second lot, only if a number follows.
ABBREVIATIONS = (
    r"mr mrs ms dr prof st mt vs approx e\.g i\.e u\.s u\.k т\.[ек] т\.\s[ек] напр см ул им"
    " incl excl apt bldg dept тел доб каб корп оф арт пл пер наб просп пос дер проф акад"
)
NUMBERED = (
    "jan feb mar apr jun jul aug sep sept oct nov dec fig art (?-i:No) ст стр п д кв рис табл гл ок"
    " ext tel est rm ste макс мин пн вт ср чт пт сб вс mon tue wed thu fri"
    " янв фев февр мар апр июн июл авг сен сент окт ноя нояб дек"
)
INITIAL = r"[A-ZА-Я]\."
# These may end a sentence, or not: "John F. Kennedy" and "plan B. Then".
DOUBTFUL_STOP = lazy(
    r"\b(?:[A-ZА-Я]|Inc|Corp|Ltd|Co|Jr|Sr|[ap]\.m|ст|м|с|обл|долл)\.(?= )|\.\.\.(?= )|…(?= )"
    r"|\b[a-zа-я]{1,4}\.(?= [+\d])"
)
# A letter's last lines: "Best regards," and a name.
SIGN_OFF = lazy(r"\n[^\n.!?,]{2,30},(?: *\n[^\n.!?]{1,60}){1,3}\s*\Z")
GREETING = lazy(r"\A[^\n!?]{2,40}, *\n")
HEADING = lazy(r"(?m)^(?:#+ .*|\*\*[^*\n]+\*\*:? *|-{3,})$")


def _not_after(abbreviations: str) -> str:
    return "".join(rf"(?<!\b(?i:{each})\.)" for each in abbreviations.split())


SENTENCE_END = lazy(
    r"[.!?…。！？\n](?:(?<=[。！？\n])|(?=[\"'”»)*_]*[ \t]+(?![a-zа-яё \t]))"
    rf"{_not_after(ABBREVIATIONS)}(?:(?! \d)|{_not_after(NUMBERED)})"
    r"(?!(?:(?<=тыс\.|млн\.)|(?<=млрд\.|трлн\.)) (?:[$€£₽¥₸](?! ?\d)|USD\b(?!/)|EUR\b(?!/)|RUB))"
    r"(?<!(?<!\d)(?<!\d )\b[гГ]\.)"  # a town, and not a year
    rf"(?<!\b{INITIAL}{INITIAL})(?<!\b{INITIAL} {INITIAL})(?!(?<=\b{INITIAL}) {INITIAL})"
    rf"(?<!\b[DM][rs]\. {INITIAL}))"
)


def _words(text: str) -> int:
    if not text.isascii() and UNSPACED.search(text):
        return len(WORD.findall(text))
    plain_words, others = tokens(text)
    return plain_words + len(WORD.findall(" ".join(others)))


def _sentences(text: str) -> int:
    if ",\n" in text or ", \n" in text:
        text = GREETING.sub("", SIGN_OFF.sub("", text)) or text
    has_marks = "\n" in text or LIST_MARK.match(text)
    pieces = SENTENCE_END.split(LIST_MARK.sub("", text) if has_marks else text)
    return sum(map(bool, map(LETTER_OR_DIGIT.search, pieces)))


def list_items(text: str) -> list[str]:
    """The items of the answer's lists, each with its mark, but not those under another item."""
    marks = list(LIST_MARK.finditer(text))
    outermost = min((len(mark[1]) for mark in marks), default=0)
    ends = (text.find("\n", mark.end()) for mark in marks)
    return [
        text[mark.start(2) : end if end >= 0 else None].strip()
        for mark, end in zip(marks, ends, strict=True)
        if len(mark[1]) < outermost + 2
    ]


def _list_length(text: str) -> int:
    """Bullets under numbered items are their details, even with no indent."""
    items = list_items(text)
    numbered = [item[0].isdigit() or item[:2].isalpha() for item in items]  # 1. or Step 1
    return sum(numbered) if sum(numbered) > 1 and numbered[0] else len(items)


COUNTERS: dict[str, Callable[[str], int]] = {
    "words": _words,
    "sentences": _sentences,
    "characters": lambda text: len(text.strip().replace("\r\n", "\n")),
    "lines": lambda text: sum(bool(line.strip()) for line in text.splitlines()),
    "paragraphs": lambda text: sum(bool(part.strip()) for part in re.split(r"\n\s*\n", text)),
    "list items": _list_length,
    "hashtags": lambda text: len(re.findall(HASHTAG, text)),
    # A skin tone, a joined figure and the second half of a flag are parts of one emoji.
    "emojis": lambda text: len(re.findall(rf"[🇦-🇿]{{2}}|{EMOJI}(?:[🏻-🏿\ufe0f]|\u200d.)*", text)),
    "question marks": lambda text: len(re.findall(r"[?？]+(?!\w)", text)),
    "exclamation marks": lambda text: len(re.findall(r"[!！](?![=\[])", text)),
}
# What a reader may leave out when counting these units.
MAY_NOT_COUNT = {"sentences": (DOUBTFUL_STOP, HEADING), "paragraphs": (HEADING,)}
RELATIONS = {
    "at most": operator.le,
    "fewer than": operator.lt,
    "at least": operator.ge,
    "more than": operator.gt,
    "exactly": operator.eq,
}
BOUNDS = {
    "at most": translatable("at most {limit}"),
    "fewer than": translatable("fewer than {limit}"),
    "at least": translatable("at least {limit}"),
    "more than": translatable("more than {limit}"),
    "exactly": translatable("exactly {limit}"),
}
COUNTS: dict[str, Callable[[int], str]] = {
    "words": lambda n: tr_n("{n} word", "{n} words", n),
    "sentences": lambda n: tr_n("{n} sentence", "{n} sentences", n),
    "characters": lambda n: tr_n("{n} character", "{n} characters", n),
    "lines": lambda n: tr_n("{n} line", "{n} lines", n),
    "paragraphs": lambda n: tr_n("{n} paragraph", "{n} paragraphs", n),
    "list items": lambda n: tr_n("{n} list item", "{n} list items", n),
    "hashtags": lambda n: tr_n("{n} hashtag", "{n} hashtags", n),
    "emojis": lambda n: tr_n("{n} emoji", "{n} emojis", n),
    "question marks": lambda n: tr_n("{n} question mark", "{n} question marks", n),
    "exclamation marks": lambda n: tr_n("{n} exclamation mark", "{n} exclamation marks", n),
    "rows": lambda n: tr_n("{n} row", "{n} rows", n),
    "columns": lambda n: tr_n("{n} column", "{n} columns", n),
}


def counted(number: int, unit: str) -> str:
    return COUNTS[unit](number)


def bound(relation: str, limit: int | str) -> str:
    return tr(BOUNDS[relation], limit=limit)


def length(unit: str, *limits: tuple[str, int]) -> Test:
    bar = tr(" and ").join(bound(*limit) for limit in limits)

    def fits(count: int) -> bool:
        return all(RELATIONS[relation](count, limit) for relation, limit in limits)

    def test(subject: Subject) -> Finding:
        count = COUNTERS[unit](subject.answer)
        size = counted(count, unit)
        if fits(count):
            return Finding(True, tr("the answer has {size}, which is {bar}", size=size, bar=bar))
        is_too_long = any(map(fits, range(count)))
        if is_too_long and any(map(fits, range(_fewest(unit, subject.answer, count), count))):
            what = tr(
                "the answer has {size} or fewer, depending on how they are counted", size=size
            )
            return Finding(None, what)
        return Finding(False, tr("the answer has {size}, which is not {bar}", size=size, bar=bar))

    return test


def _fewest(unit: str, answer: str, count: int) -> int:
    for doubtful in MAY_NOT_COUNT.get(unit, ()):
        answer = doubtful.sub("", answer)
    return COUNTERS[unit](answer) if unit in MAY_NOT_COUNT else count


def about(unit: str, target: int) -> Test:
    """`200 words` may be a limit, a minimum or a guide. A count close to it meets all three."""

    def test(subject: Subject) -> Finding:
        count = COUNTERS[unit](subject.answer)
        size = counted(count, unit)
        if abs(count - target) <= target / 10:
            return Finding(
                True, tr("the answer has {size}, which is about {target}", size=size, target=target)
            )
        what = tr(
            "the answer has {size}, and {target} may be a limit or a minimum:"
            " write at most {limit}, or at least, or exactly",
            size=size,
            target=target,
            limit=counted(target, unit),
        )
        return Finding(None, what)

    return test
