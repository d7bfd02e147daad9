"""A calibration in words and tables, for the terminal and for a tab. A table's header is first."""

from collections.abc import Sequence

from csv_evals.display import listed, shorten
from csv_evals.history.gates import Rate
from csv_evals.improve.agreement import Calibration
from csv_evals.improve.reviewed import ReviewedAnswer
from csv_evals.language import tr, tr_n
from csv_evals.reports.figures import dollars, interval_text, percent
from csv_evals.sheets.table import Grid


def title(found: Calibration) -> str:
    return tr_n(
        "{judge} against {n:,} human verdict, with 95% intervals",
        "{judge} against {n:,} human verdicts, with 95% intervals",
        found.accuracy.total,
        judge=_name(found),
    )


def matrix(found: Calibration) -> Grid:
    judged = (tr("judge: {verdict}", verdict=verdict) for verdict in found.matrix)
    rows = [["", *judged, tr("recall"), tr("precision")]]
    for verdict, counts in found.matrix.items():
        rates = _rate(found.recall[verdict]), _rate(found.precision[verdict])
        rows.append([tr("human: {verdict}", verdict=verdict), *map(str, counts.values()), *rates])
    return rows


def trust_sentence(found: Calibration) -> str:
    if found.trusted:
        return tr("Trusted: {why}.", why=found.summary)
    return tr("Not trusted: {why}.", why=found.summary)


def findings(found: Calibration) -> list[str]:
    lines = [
        tr(
            "Cohen's kappa {kappa}; accuracy {rate}.",
            kappa=_kappa(found),
            rate=_rate(found.accuracy),
        )
    ]
    if apart := [each.case.id for each in found.no_verdict]:
        lines.append(
            tr(
                "Counted apart, as the judge said neither pass nor fail ({count}): {cases}.",
                count=len(apart),
                cases=listed(apart),
            )
        )
    return lines + (_pass_rate(found) if found.observed.total else [])


def _pass_rate(found: Calibration) -> list[str]:
    """Of the answers that nobody has read."""
    observed = tr(
        "The judge passes {rate:.1%} of the {total:,} answers with no human verdict.",
        rate=found.observed.value,
        total=found.observed.total,
    )
    if found.corrected_interval is None:
        return [
            observed,
            tr("That is not corrected: these verdicts cannot tell the judge from chance."),
        ]
    low, high = found.corrected_interval
    corrected = tr(
        "Corrected for its errors: {rate:.1%} ({low:.1%}–{high:.1%}).",
        rate=found.corrected,
        low=low,
        high=high,
    )
    warning = tr(
        "The reviewed answers differ from the rest. If they were picked by the judge's result,"
        " these figures are skewed: give verdicts on a random sample, with `review --blind`."
    )
    return [observed, corrected, warning] if found.may_be_biased else [observed, corrected]


def disagreements(found: Calibration) -> Grid:
    """A failure that the judge let through is the costlier mistake, so those lead."""
    heading = tr("Disagreements ({count})", count=len(found.disagreements))
    ordered = sorted(found.disagreements, key=lambda each: bool(each.passed))
    rows = ([_sides(each), each.attempt.output, each.note, _judge_reason(each)] for each in ordered)
    return [[heading, tr("answer"), tr("human"), tr("judge")], *rows]


def ranking(ranked: Sequence[Calibration]) -> Grid:
    recalls = (tr("{verdict} recall", verdict=verdict) for verdict in ranked[0].recall)
    rows = [[tr("Judge, best first"), *recalls, tr("kappa"), tr("per 1,000"), tr("trusted")]]
    for each in ranked:
        figures = [*map(_rate, each.recall.values()), _kappa(each), dollars(each.cost)]
        rows.append([_name(each), *figures, tr("yes") if each.trusted else tr("no")])
    return rows


def _sides(answer: ReviewedAnswer) -> str:
    sides = tr("human pass, judge fail") if answer.passed else tr("human fail, judge pass")
    return f"{shorten(answer.case.id)}: {sides}"


def _judge_reason(answer: ReviewedAnswer) -> str:
    result = answer.attempt.judge_result
    return " ".join(o.evidence for o in answer.attempt.outcomes if o.judged and o.result is result)


def _name(found: Calibration) -> str:
    return found.judge or "judge_result"


def _rate(rate: Rate) -> str:
    return f"{percent(rate.value)} ({interval_text(rate)})" if rate.total else tr("no data")


def _kappa(found: Calibration) -> str:
    return tr("undefined") if found.kappa is None else f"{found.kappa:.2f}"
