"""Dates and times that are in the input, but not for this: opening hours and dated series."""

from collections.abc import Iterator
from itertools import pairwise, product

from csv_evals.checks.grounding import matching, reasons
from csv_evals.checks.grounding.claims import Claims
from csv_evals.checks.grounding.dates import Time
from csv_evals.checks.grounding.facts import facts_of
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import find_terms
from csv_evals.checks.grounding.prose import SENTENCE_END
from csv_evals.checks.grounding.text import Span, Text
from csv_evals.checks.patterns import lazy
from csv_evals.language import current_language, tr
from csv_evals.sheets.date_names import WEEKDAYS

UNTIL = lazy(r"\.? ?(?:[-–—]|to|through|until|till|до|по) ?")
LABEL_END = lazy(r"""[\s"':=|,]*(?:from |с )?""")
VARYING = lazy(r"\bvar[yi]|depend|\b(?:most|some|except|typically|generally|usually)\b|кроме|обычн")
DATED = lazy(r"(?: (?!and|to|from)[^\W\d]+){0,5}? (?:on|in) ")
OF_SEVERAL = frozenset({"total", "average", "difference"})
COVERS = lazy(r"\b(?:chart|graph|data|dataset|series|график|данные)\b")
MOVES = lazy(r"increas|decreas|\br[io]s[ei]|\bf[ae]ll|declin|drop|peak|spike|stable|рост|сниж|пик")
SEVERAL_DAYS = (
    (lazy(r"daily|every ?day|(?:seven|7) days|all week|ежедневно|каждый день"), range(1, 8)),
    (lazy(r"weekdays|будн"), range(1, 5)),  # Friday is often counted with the weekend
    (lazy(r"weekends|(?<!без )выходны"), range(6, 8)),
)


def other_hours(answer: Text, data: Text) -> Iterator[tuple[Span, str]]:
    """The times that are given for a day whose own hours the answer lacks, and why."""
    ranges = list(_ranges(answer))
    if not (ranges and (week := _week(data))):
        return
    said = facts_of(answer.original).clocks
    stops = [stop.end() for stop in SENTENCE_END.finditer(answer.original)]
    for start, end in pairwise([0, *stops, len(answer.original)]):
        given = next((pair for pair in ranges if start <= pair[0].start < end), None)
        if not given or VARYING.search(answer.folded, start, end):
            continue
        for day in sorted(_days(answer, start, end) & week.keys()):
            lacking = [at for at in (0, 1) if said.isdisjoint(week[day][at].readings)]
            if lacking:
                hours = data.original[week[day][0].start : week[day][1].end]
                name = WEEKDAYS[current_language()].full[day - 1]
                reason = tr("the input has other hours ({day}: {hours})", day=name, hours=hours)
                yield given[lacking[0]], reason
                break


def other_span(answer: Text, data: str) -> Iterator[tuple[Span, str]]:
    """The ends of "the chart covers March to June", where the series has others."""
    for first, last in pairwise(answer.dates):
        start = max(first.start - 300, 0)
        stops = SENTENCE_END.finditer(answer.original, start, first.start)
        lead = max((stop.end() for stop in stops), default=start), first.start
        if not UNTIL.fullmatch(answer.folded[first.end : last.start].lstrip(",")):
            continue
        if not COVERS.search(answer.folded, *lead) or MOVES.search(answer.folded, *lead):
            continue
        facts = facts_of(data)
        days = sorted(moment[:3] for moment in facts.vocabulary.moments if all(moment[:2]))
        if facts.is_market or len(days) < 3 or not facts.tables:
            return
        for date, day in ((first, days[0]), (last, days[-1])):
            if not any(year in (0, day[0]) and month == day[1] for year, month, _ in date.readings):
                since, until = ("-".join(f"{n:02}" for n in days[at] if n) for at in (0, -1))
                yield date, tr("the input runs from {start} to {end}", start=since, end=until)
        return


def other_date(claim: Figure, claims: Claims) -> str:
    """In "14.9 per hundred in April 2022", where a series has that value only at other dates."""
    facts, text = claims.facts, claims.text
    if claim.hedge or claim.role or claim.is_move:
        return ""
    lead = DATED.match(text.folded, claim.number.end)
    dates = [date for date in text.dates if date.start == lead.end()] if lead else []
    same = list(matching.repeated(claim, facts, price=False)) if dates else []
    if not same or "respectively" in claim.sentence.cues or not claim.cues.isdisjoint(OF_SEVERAL):
        return ""
    value, step = claim.readings[0]
    cut_short = [fact for _, fact in facts.between(value, value + step)]  # 0.89 for 0.896
    for fact, date in product(same + cut_short, dates):
        if not (fact.row and fact.moment) or any(
            all(a == b or not (a and b) for a, b in zip(day, fact.moment, strict=False))
            for day in date.readings
        ):
            return ""
    return reasons.misplaced(claim, same[0], None, facts)


def _ranges(text: Text) -> Iterator[tuple[Time, Time]]:
    for opens, closes in pairwise(text.times):
        if UNTIL.fullmatch(text.folded, opens.end, closes.start):
            yield opens, closes


def _week(data: Text) -> dict[int, tuple[Time, Time]]:
    """From labels such as `Monday: 9:00-17:00`. Nothing if a day is given twice."""
    week: dict[int, tuple[Time, Time]] = {}
    for opens, closes in _ranges(data):
        terms = find_terms(data.folded, data.original, max(opens.start - 24, 0), opens.start)
        label = next((term for term in reversed(terms) if term.meaning.weekday), None)
        if label and LABEL_END.fullmatch(data.folded, label.end, opens.start):
            if label.meaning.weekday in week:
                return {}
            if opens.readings != closes.readings:  # exports write 0:00-0:00 for "not known"
                week[label.meaning.weekday] = opens, closes
    return week


def _days(text: Text, start: int, end: int) -> set[int]:
    named = [t for t in find_terms(text.folded, text.original, start, end) if t.meaning.weekday]
    days = {term.meaning.weekday for term in named}
    for first, last in pairwise(named):
        if UNTIL.fullmatch(text.folded, first.end, last.start):
            day, count = first.meaning.weekday, (last.meaning.weekday - first.meaning.weekday) % 7
            days |= {(day + later - 1) % 7 + 1 for later in range(count)}
    for words, several in SEVERAL_DAYS:
        days.update(several if words.search(text.folded, start, end) else ())
    return days
