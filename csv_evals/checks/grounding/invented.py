"""Numbers, prices and dates that the model was not given, or has put in the wrong place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from csv_evals.checks.criterion import Finding, OpenNumber, Subject
from csv_evals.checks.grounding.asides import PHRASE_WORDS, unfounded_phrases
from csv_evals.checks.grounding.claims import claims_of
from csv_evals.checks.grounding.dates import Date, Time
from csv_evals.checks.grounding.deadlines import other_weekday, rule_on_date
from csv_evals.checks.grounding.facts import Facts, facts_of, has_date
from csv_evals.checks.grounding.loose_dates import unfounded
from csv_evals.checks.grounding.proportions import may_have_proportions, unfounded_proportions
from csv_evals.checks.grounding.roles import could_be_year
from csv_evals.checks.grounding.rulings import Ruling, Status
from csv_evals.checks.grounding.spans import other_hours, other_span
from csv_evals.checks.grounding.swaps import other_label
from csv_evals.checks.grounding.tallies import STREAK_WORDS, miscounted_rows, unfounded_streaks
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.grounding.times import other_zone, rule_on_time
from csv_evals.checks.grounding.verdicts import verdicts_of
from csv_evals.language import tr, translatable
from csv_evals.records import Record

MOST_NAMED = 4  # in the evidence
MOST_MOMENTS = 12
Moments = Sequence[Date] | Sequence[Time]


class Wording(Record, frozen=True):
    absent: tuple[str, str]
    found: str
    computed: str
    none: str


NUMBERS = Wording(
    (
        translatable("number {number} is not in the input"),
        translatable("numbers {numbers} are not in the input"),
    ),
    translatable("every number is in the input"),
    translatable("every number is in the input or computed from it: {workings}"),
    translatable("no invented number"),
)
PRICES = Wording(
    (
        translatable("price {number} is not in the input"),
        translatable("prices {numbers} are not in the input"),
    ),
    translatable("every price is in the input"),
    translatable("every price is in the input or computed from it: {workings}"),
    translatable("no invented price"),
)
DATES = Wording(
    (
        translatable("date {number} is not in the input"),
        translatable("dates {numbers} are not in the input"),
    ),
    translatable("every date is in the input"),
    translatable("every date is in the input or computed from it: {workings}"),
    translatable("no invented date"),
)
UNEXPLAINED = (
    translatable("{number} is not in the input, but may be computed from it"),
    translatable("{numbers} are not in the input, but may be computed from it"),
)
FROM_PROMPT = (
    translatable("price {number} is only in the prompt or an earlier answer, not in the input"),
    translatable("prices {numbers} are only in the prompt or an earlier answer, not in the input"),
)


def invented_numbers(subject: Subject) -> Finding:
    rulings = [verdict.ruling for verdict in verdicts_of(subject)]
    rulings += [
        *_of_dates(subject),
        *_of_times(subject),
        *_of_places(subject),
        *_of_phrases(subject),
    ]
    return _finding(NUMBERS, rulings, read(subject.answer))


def invented_price(subject: Subject) -> Finding:
    rulings = [verdict.ruling for verdict in verdicts_of(subject) if verdict.is_price]
    return _finding(PRICES, rulings, read(subject.answer))


def invented_dates(subject: Subject) -> Finding:
    answer, rulings = read(subject.answer), list(_of_dates(subject))
    if any(map(could_be_year, answer.numbers)):
        data, background = facts_of(subject.data), facts_of(subject.background)
        known = data.years | background.years
        years = (claim for claim in claims_of(subject.answer, data).all if claim.role == "year")
        rulings += [Ruling(y.number, Status.INVENTED) for y in years if y.value not in known]
    rulings += [Ruling(each, Status.UNEXPLAINED, is_given=True) for each in unfounded(subject)]
    given = read(subject.data)
    rulings += _swapped(answer.dates, given.dates, answer, given)
    return _finding(DATES, rulings, answer)


def _of_dates(subject: Subject) -> Iterator[Ruling]:
    answer = read(subject.answer)
    for date in answer.dates:
        if not (has_date(subject.data, date) or has_date(subject.background, date)):
            yield rule_on_date(date, answer, _sources(subject))
        elif reason := other_weekday(date, answer, subject.data):
            yield Ruling(date, Status.CONTRADICTED, reason, is_certain=False)
        else:
            yield Ruling(date, Status.SUPPORTED)


def _of_times(subject: Subject) -> Iterator[Ruling]:
    answer = read(subject.answer)
    for time in answer.times:
        sources = facts_of(subject.data), facts_of(subject.background)
        if all(source.clocks.isdisjoint(time.readings) for source in sources):
            yield rule_on_time(time, answer, _sources(subject))
        elif reason := other_zone(time, answer, subject.data, subject.background):
            yield Ruling(time, Status.SUSPECT, reason)


def _of_phrases(subject: Subject) -> Iterator[Ruling]:
    """Figures in words: "24/7", "until noon", «полгода», "doubled", "three of the five"."""
    answer = read(subject.answer)
    if answer.numbers:
        yield from miscounted_rows(claims_of(subject.answer, facts_of(subject.data)))
    if not answer.words.isdisjoint(STREAK_WORDS):
        yield from unfounded_streaks(answer, facts_of(subject.data))
    if may_have_proportions(answer):
        yield from unfounded_proportions(answer, _sources(subject))
    if not answer.words.isdisjoint(PHRASE_WORDS) or "24/7" in answer.folded:
        for span in unfounded_phrases(answer, _sources(subject)):
            yield Ruling(span, Status.UNEXPLAINED)


def _sources(subject: Subject) -> Facts:
    """The prompt may give the term, and the input the day that it runs from."""
    has_prompt = bool(read(subject.background).numbers) and not facts_of(subject.data).is_market
    return facts_of(f"{subject.data}\n\n{subject.background}" if has_prompt else subject.data)


def _of_places(subject: Subject) -> Iterator[Ruling]:
    """Dates and times for which the input has others that may be the right ones."""
    answer = read(subject.answer)
    if not (answer.dates or answer.times):
        return
    data, facts = read(subject.data), facts_of(subject.data)
    for span, reason in (*other_hours(answer, data), *other_span(answer, subject.data)):
        yield Ruling(span, Status.SUSPECT, reason)
    yield from _swapped(answer.dates, data.dates, answer, data)
    yield from _swapped(answer.times, data.times, answer, data)
    if not facts.is_market:  # there a date is checked with the figure that it dates
        yield from (Ruling(each, Status.UNPLACED) for each in answer.dates if len(facts.days) > 1)
        yield from (Ruling(each, Status.UNPLACED) for each in answer.times if len(facts.clocks) > 1)


def _swapped(said: Moments, given: Moments, answer: Text, data: Text) -> Iterator[Ruling]:
    if not 1 < len(given) <= MOST_MOMENTS:
        return
    left_out = [each for each in given if not any(_is_same(each, other) for other in said)]
    for moment in said if left_out else ():
        own = [each for each in given if _is_same(each, moment)]
        if len(own) == 1 and (reason := other_label(moment, answer, own[0], left_out, data)):
            yield Ruling(moment, Status.SUSPECT, reason)


def _is_same(one: Date | Time, other: Date | Time) -> bool:
    """By the day and month, or by the hour and minute."""
    return any(ours[-2:] == theirs[-2:] for ours in one.readings for theirs in other.readings)


def _finding(says: Wording, rulings: list[Ruling], answer: Text) -> Finding:
    having: dict[Status, list[Ruling]] = defaultdict(list)
    for ruling in rulings:
        having[ruling.status].append(ruling)
    if having.keys() <= {Status.SUPPORTED} and all(each.is_certain for each in rulings):
        return Finding(False, _why_met(says, rulings, answer))
    lacking, contradicted = having[Status.INVENTED], having[Status.CONTRADICTED]
    unexplained, from_prompt = having[Status.UNEXPLAINED], having[Status.FROM_PROMPT]
    suspect, unplaced = having[Status.SUSPECT], having[Status.UNPLACED]

    if wrong := lacking + contradicted:
        reasons = _reasons(contradicted) + _say(says.absent, _quotes(lacking, answer))
        if any(each.is_certain for each in wrong):
            return Finding(True, _listed(reasons), _quotes(wrong, answer))
        asked = _ask([*wrong, *unexplained, *from_prompt], suspect + unplaced, answer)
        return Finding(
            True, _listed(reasons), _quotes(wrong, answer), tentative=True, open_numbers=asked
        )

    if doubtful := unexplained + from_prompt + suspect:
        reasons = [tr("in doubt: {reason}", reason=each) for each in _reasons(suspect)]
        reasons += _say(UNEXPLAINED, _quotes(unexplained, answer))
        reasons += _say(FROM_PROMPT, _quotes(from_prompt, answer))
        asked = _ask(unexplained + from_prompt, suspect + unplaced, answer)
        return Finding(None, _listed(reasons), _quotes(doubtful, answer), open_numbers=asked)

    asked = _ask(having[Status.LIKELY], unplaced, answer)
    slight = having[Status.UNCHECKED] + [e for e in having[Status.SUPPORTED] if not e.is_certain]
    if slight and not asked:
        asked = (replace(_ask([], slight[:1], answer)[0], is_slight=True),)
    return Finding(
        False, _why_met(says, rulings, answer), tentative=bool(asked), open_numbers=asked
    )


def _why_met(says: Wording, rulings: list[Ruling], answer: Text) -> str:
    if worked := [
        f"{answer.quote(each.span)} = {each.working}" for each in rulings if each.working
    ]:
        return tr(says.computed, workings=_listed(worked))
    is_checked = any(each.status is not Status.UNCHECKED for each in rulings)
    return tr(says.found) if is_checked else tr(says.none)


def _reasons(rulings: list[Ruling]) -> list[str]:
    return list(dict.fromkeys(each.reason for each in rulings))


def _ask(absent: list[Ruling], given: list[Ruling], answer: Text) -> tuple[OpenNumber, ...]:
    """A number that is repeated in the same words is asked about once."""
    places = [(each.span, each.is_given) for each in absent] + [(e.span, True) for e in given]
    numbers: dict[tuple[str, str], OpenNumber] = {}
    for span, in_input in sorted(places, key=lambda place: place[1]):
        number = OpenNumber(answer.quote(span), span.start, answer.around(span), in_input)
        numbers.setdefault((number.quote, number.clause), number)
    return tuple(numbers.values())


def _quotes(rulings: list[Ruling], answer: Text) -> tuple[str, ...]:
    spans = sorted((each.span for each in rulings), key=lambda span: span.start)
    return tuple(dict.fromkeys(map(answer.quote, spans)))


def _listed(parts: list[str]) -> str:
    return "; ".join(parts[:MOST_NAMED]) + ("; …" if len(parts) > MOST_NAMED else "")


def _say(messages: tuple[str, str], quotes: tuple[str, ...]) -> list[str]:
    """`messages` are for one number, and for several."""
    one, several = messages
    if len(quotes) < 2:
        return [tr(one, number=quote) for quote in quotes]
    if len(quotes) > MOST_NAMED:
        numbers = tr("{numbers} and more", numbers=", ".join(quotes[:MOST_NAMED]))
    else:
        numbers = tr("{numbers} and {last}", numbers=", ".join(quotes[:-1]), last=quotes[-1])
    return [tr(several, numbers=numbers)]
