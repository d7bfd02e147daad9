"""A value with words that say whose it is: `BTC 67250`, `скидка 15%`, `Terminal 3`."""

import re

from msgspec.structs import replace

from csv_evals.checks import grounding, in_words, negation
from csv_evals.checks.criterion import Finding, Subject, Test
from csv_evals.checks.grounding.claims import claims_of
from csv_evals.checks.grounding.facts import facts_of
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy
from csv_evals.checks.values import Value
from csv_evals.checks.words import Words
from csv_evals.display import shorten
from csv_evals.language import tr

SIDE = lazy(
    r"(?i)\b(?:(?P<end>by|before|until|till|to|до|к|(?<!не )раньше|не позже|не позднее)"
    r"|from|after|since|со?|от|после|позже|не раньше|не ранее)(?: the)? $"
)
NOTHING_TO_PAY = lazy(r"(?i)\b(?:(?:no|without|без) \w+|free|бесп(?:латн|роцентн)\w+)")


def with_label(typed: str, value: Value, banned: bool) -> Test:
    """The value is known, but not always whose it is."""
    rest = f"{typed[: value.start]} {typed[value.end :]}"
    label = [Words(word, any_form=True) for word in re.findall(r"\w[\w&/-]{2,}|\b[A-Z]{2}\b", rest)]
    whole, side = Words(typed, any_form=True), _side(typed[: value.start])
    way = _way_at(typed, (value.start, value.end))
    wanted = Text(typed)
    digits = re.findall(r"\d+(?:[.,]\d+)?", typed)[:1]

    def test(subject: Subject) -> Finding:
        if (exact := whole(subject)).found:
            return exact
        finding = value.test(subject)
        if finding.found is False:
            # `220 W Oak St` is read as watts, and `after 9` as no time of day.
            has_digits = not banned and any(Words(each)(subject).found for each in digits)
            lacking = replace(exact, tentative=True) if has_digits else exact
            return _in_other_terms(typed, typed[value.start : value.end], subject) or lacking
        if finding.found is None:
            return finding
        for quote in finding.quotes:
            at = subject.answer.find(quote)
            span = (at, at + len(quote))
            sentence = negation.sentence_of(subject.answer, span)
            # With another number in the sentence, the label may be that one's.
            is_alone = _count_alike(Text(sentence), wanted) <= _count_alike(wanted, wanted)
            is_labelled = all(word.search(sentence)[1] for word in label)
            is_labelled |= quote == subject.answer.strip(" .\n")  # then it can be nothing else's
            is_labelled &= side * _side(subject.answer[max(at - 24, 0) : at]) >= 0
            is_labelled &= way * _way_at(subject.answer, span) >= 0
            if is_labelled and is_alone and not negation.is_negated(subject.answer, span):
                return replace(finding, tentative=True)
        what = tr(
            '{finding}, but not "{typed}": set a judge, or write the value alone',
            finding=finding.evidence,
            typed=shorten(typed),
        )
        return Finding(None, what, finding.quotes)

    return test


def _in_other_terms(typed: str, value: str, subject: Subject) -> Finding | None:
    """`скидка 10%` may be "−10%", `комиссия 0%` «без комиссии», and `Terminal 3` "T3"."""
    if not grounding.is_number(value):
        return None
    label = typed.replace(value, "").strip(" #№")
    if label and value.isdecimal():
        places = in_words.as_a_place(label, int(value), subject.answer)
        if places:
            return in_words.may_be(typed, places)
    if re.fullmatch(r"\W?0 ?\W?", value):
        quotes = NOTHING_TO_PAY.findall(subject.answer)
    else:
        quotes = (
            list(grounding.has_number(f"-{value}", subject).quotes) if value[0].isdigit() else []
        )
    return in_words.may_be(typed, quotes) if quotes else None


def _way_at(text: str, span: tuple[int, int]) -> int:
    """1 if the number there is said to have risen, and -1 if to have fallen."""
    claim = claims_of(text, facts_of("")).by_start.get(span[0])
    return claim.way if claim else 0


def _side(before: str) -> int:
    """-1 if the words before a value make it an end, and 1 if they make it a start."""
    side = SIDE.search(before)
    return 0 if not side else -1 if side["end"] else 1


def _count_alike(text: Text, wanted: Text) -> int:
    """Of its values that are of the criterion's kind: dates, times or numbers."""
    if wanted.dates:
        return max(len(text.dates) + len(in_words.dates(text.original)), 1)
    return max(len(text.times if wanted.times else text.numbers), 1)
