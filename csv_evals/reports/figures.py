"""Figures that stand apart from the gates' metrics, and how figures are written."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from csv_evals.history.gates import Rate, feedback
from csv_evals.language import grouped, tr, tr_n, translatable
from csv_evals.records import Answer, CaseResult, Outcome, Record, Result, total_cost, worst
from csv_evals.stats import mann_whitney, mean, percentile, two_proportions

LEAST_SHOWN = 0.0001  # USD
COLUMN_TITLES = {
    "must_have": translatable("must have"),
    "must_not_have": translatable("must not have"),
    "judge": translatable("judge"),
    "expected": translatable("expected"),
}


class Cost(Record, frozen=True):
    """In USD. None is a price that is not known, which is never shown as zero."""

    answers: float | None
    judge: float | None
    saved: float | None  # what the reused calls once cost
    calls: int  # made in this run
    reused: int
    tokens_in: int  # of the calls made
    tokens_out: int

    @property
    def total(self) -> float | None:
        return total_cost((self.answers, self.judge))

    def __str__(self) -> str:
        text = dollars(self.total)
        if self.judge != 0:
            parts = {"answers": dollars(self.answers), "judge": dollars(self.judge)}
            text = tr("{total} (answers {answers}, judge {judge})", total=text, **parts)
        if self.reused:
            text += "; " + tr_n("{n:,} call reused", "{n:,} calls reused", self.reused)
        if self.reused and self.saved:
            text += ", " + tr("saving {amount}", amount=dollars(self.saved))
        return text


class Latency(Record, frozen=True):
    """Seconds for an answer, as it was when first asked."""

    median: float
    p95: float

    def __str__(self) -> str:
        return tr(
            "median {median}, 95% within {p95}", median=seconds(self.median), p95=seconds(self.p95)
        )


class Variant(Record, frozen=True):
    """One arm of an A/B test. The p-values are against the first arm."""

    name: str
    rate: Rate
    feedback: float | None
    ratings: int
    rate_p_value: float | None
    feedback_p_value: float | None


def cost_of(results: Sequence[CaseResult]) -> Cost:
    answers = _answers(results)
    verdicts = [call for each in results for a in each.attempts for call in a.judge_calls]
    made = [call for call in answers + verdicts if not call.reused]
    return Cost(
        total_cost(call.cost for call in answers if not call.reused),
        total_cost(call.cost for call in verdicts if not call.reused),
        total_cost(call.cost for call in answers + verdicts if call.reused),
        len(made),
        len(answers) + len(verdicts) - len(made),
        sum(call.tokens_in for call in made),
        sum(call.tokens_out for call in made),
    )


def latency_of(results: Sequence[CaseResult]) -> Latency | None:
    times = [call.latency for call in _answers(results) if not call.error]
    return Latency(percentile(times, 0.5), percentile(times, 0.95)) if any(times) else None


def _answers(results: Sequence[CaseResult]) -> list[Answer]:
    answers = (attempt.answer for result in results for attempt in result.attempts)
    return [answer for answer in answers if answer and not answer.pasted]


def rate_of_counts(counts: Mapping[str, int]) -> Rate:
    passed, total = counts.get("PASS", 0), sum(counts.values())
    return Rate(passed, total, total - passed - counts.get("FAIL", 0))


def rates_by(
    results: Sequence[CaseResult], groups: Callable[[CaseResult], Iterable[str]]
) -> dict[str, Rate]:
    found = defaultdict(list)
    for result in results:
        for name in filter(None, set(groups(result))):
            found[name].append(result.result)
    return {name: Rate.of(found[name]) for name in sorted(found)}


def rates_by_criterion(results: Sequence[CaseResult]) -> dict[str, Rate]:
    """The weakest first. A case meets a criterion if every attempt at it did."""
    found = defaultdict(list)
    for result in results:
        for name, each in results_by_criterion(result).items():
            found[name].append(each)
    rates = {name: Rate.of(each) for name, each in found.items()}
    return dict(sorted(rates.items(), key=lambda item: (item[1].value, -item[1].total)))


def results_by_criterion(result: CaseResult) -> dict[str, Result]:
    tried = defaultdict(list)
    for outcome in (each for attempt in result.attempts for each in attempt.outcomes):
        tried[demand(outcome)].append(outcome.result)
    return {name: worst(results) for name, results in tried.items()}


def variants_of(results: Sequence[CaseResult]) -> list[Variant]:
    arms = defaultdict(list)
    for result in results:
        if name := result.case.variables.get("variant", "").strip():
            arms[name].append(result)
    names = sorted(arms, key=lambda name: (name.casefold() != "control", name.casefold()))
    variants: list[Variant] = []
    for name in names:
        rate, ratings = Rate.of(each.result for each in arms[name]), feedback(arms[name])
        tests: tuple[float | None, float | None] = (None, None)
        if variants:
            first = variants[0].rate
            tests = (
                two_proportions(first.passed, first.total, rate.passed, rate.total),
                mann_whitney(feedback(arms[names[0]]), ratings),
            )
        variants.append(Variant(name, rate, mean(ratings), len(ratings), *tests))
    return variants


def is_unstable(result: CaseResult) -> bool:
    """Some attempts passed and some failed; an outage is not instability."""
    return {Result.PASS, Result.FAIL} <= {attempt.result for attempt in result.attempts}


def demand(outcome: Outcome) -> str:
    """A criterion with its column: `must not have: invented price`."""
    return f"{column_title(outcome.column)}: {outcome.criterion}"


def column_title(column: str) -> str:
    return tr(COLUMN_TITLES.get(column, column))


def dollars(amount: float | None) -> str:
    if amount is None:
        return tr("unknown")
    if 0 < amount < LEAST_SHOWN:
        return tr("under $0.0001")
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


def percent(share: float | None, total: int = 0) -> str:
    """Never rounded to 0% or 100% unless it is so. A share of a large total has a decimal."""
    if share is None:
        return tr("no data")
    if 0 < share < 1 and (total >= 1000 or not 0.005 < share < 0.995):
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def share_text(rate: Rate) -> str:
    """`75%`, or while cases are undecided, the range that it may yet end in: `25%–75%`."""
    if not rate.undecided:
        return percent(rate.value, rate.total)
    if rate.undecided == rate.total:
        return tr("not known")
    ends = (rate.passed, rate.passed + rate.undecided)
    return "–".join(percent(end / rate.total, rate.total) for end in ends)


def margin_text(rate: Rate) -> str:
    """What leaves a rate uncertain: its undecided cases, or else the size of the sample."""
    if rate.undecided:
        return tr("{n:,} undecided", n=rate.undecided)
    return tr("95% interval {interval}", interval=interval_text(rate)) if rate.total else ""


def rate_text(rate: Rate) -> str:
    """`75% (6 of 8; 95% interval 41%–93%)`."""
    if not rate.total:
        return tr("no data")
    return tr(
        "{share} ({passed:,} of {total:,}; {margin})",
        share=share_text(rate),
        passed=rate.passed,
        total=rate.total,
        margin=margin_text(rate),
    )


def interval_text(rate: Rate) -> str:
    return "–".join(percent(end, rate.total) for end in rate.interval or ())


def passed_text(rate: Rate) -> str:
    """`6/8 (75%)`."""
    return f"{grouped(rate.passed)}/{grouped(rate.total)} ({share_text(rate)})"


def seconds(time: float) -> str:
    return tr("{time:.2f} s", time=time)


def count(number: int, noun: str) -> str:
    """For text that is only ever in English."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
