"""The summary that a person reads in five seconds: what broke, the verdict, and what to do.

Intervals, p-values, hashes and reminders are for the report and `--json`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from rich.console import Console

from csv_evals.display import listed, shorten
from csv_evals.engine.chat import is_chat
from csv_evals.history.compare import Comparison, changed_passages
from csv_evals.history.gates import parse_gate
from csv_evals.language import grouped, tr
from csv_evals.records import PASTED, SEVERITY, CaseResult, Outcome, Prompt, Result
from csv_evals.reports.figures import demand, dollars, passed_text, percent
from csv_evals.reports.labels import label_tables, undecided_note
from csv_evals.reports.lines import COLOURS, Lines, Part
from csv_evals.reports.report import Report
from csv_evals.reports.versions import differing_cases, figures_by_version

MOST_CASES = 20  # in each list
MOST_ALIKE = 3  # cases with one reason that each get a line
MOST_ANSWERS = 3
MOST_GROUPS = 8
MOST_DIFF_LINES = 40
GATE_SIGNS = {"holds": ("✓", "green"), "failed": ("✗", "red"), "open": ("?", "yellow")}
VERDICT_COLOURS = {0: "green", 1: "red"}


def print_report(report: Report, console: Console) -> None:
    page = Lines(console)
    for name, version in report.by_version.items():
        if version.comparison:
            page.gap()
            _changes(page, version, version.comparison, name if report.rivals else "")
    _failures(page, report)
    if report.rivals:
        _versions(page, report)
    _labels(page, report)
    _variants(page, report)
    page.gap()
    _verdict(page, report)
    for line in report.stopped.splitlines()[:1]:
        page.add((tr("Stopped early: {why}", why=tr(line)), "bold yellow"))
    for line in report.stopped.splitlines()[1:]:
        page.add((line, "yellow"))
    if step := _next_step(report):
        page.fact(tr("Next"), step)
    _facts(page, report)
    page.gap()
    for line in (*report.notices, *report.warnings):
        page.add((line, "yellow"))
    page.print()


def print_comparison(report: Report, console: Console) -> None:
    """`report` is of the new run, with the old one as its rival."""
    page, comparison = Lines(console), report.comparison
    assert comparison
    _changes(page, report, comparison, with_fixes=True)
    if comparison.removed:
        page.add((tr("Only in the old run") + ": ", "bold"), _ids(comparison.removed))
    page.gap()
    header, *rows = figures_by_version(report)
    page.table(header, rows)
    page.gap()
    _prompt_changes(page, comparison.baseline.prompt, report.run.prompt)
    page.fact(tr("Runs"), " → ".join(run.id for run in report.versions))
    _what_changed(page, comparison)
    if not comparison.differences:
        page.fact(
            tr("Changed"), tr("nothing in the prompt, the model, its parameters or the judge")
        )
    unsure = comparison.undecided or comparison.unknown or not comparison.compared
    colour = "red" if comparison.regressed else "yellow" if unsure else "green"
    page.add((comparison.sentence, f"bold {colour}"))
    for notice in (*report.notices, *report.run.unread):
        page.add((notice, "yellow"))
    page.print()


def _prompt_changes(page: Lines, old: Prompt, new: Prompt) -> None:
    lines = [line for each in changed_passages(old, new) for line in (("both", "…"), *each)][1:]
    if not lines:
        return
    looks = {"old": (tr("old") + ": ", "red"), "new": (tr("new") + ": ", "green")}
    page.add((tr("The prompt's changes:"), "bold"))
    for side, line in lines[:MOST_DIFF_LINES]:
        lead, colour = looks.get(side, ("", "dim"))
        page.add((line, colour), lead=(f"{lead:>9}", colour))
    if lines[MOST_DIFF_LINES:]:
        page.add(
            tr("…and more. `csv-evals history --prompt RUN` prints a whole prompt."), lead="  "
        )
    page.gap()


def _ids(ids: Sequence[str]) -> str:
    return listed(shorten(case_id, 80) for case_id in ids)


def _changes(
    page: Lines, report: Report, comparison: Comparison, version: str = "", with_fixes: bool = False
) -> None:
    def title(label: str) -> str:
        return f"{label} ({version}): " if version else f"{label}: "

    def detail(label: str, text: str, style: str) -> None:
        page.add((text, style), lead=(f"    {label + ':':<7}", "dim"))

    def answers(result: CaseResult) -> None:
        if earlier := comparison.earlier.get(result.case.id):
            was, now = _from_first_difference(earlier.shown.output, result.shown.output)
            detail(tr("was"), was, "dim")
            detail(tr("now"), now, "dim")

    if report.regressed:
        page.add((title(tr("Regressed")) + _ids(comparison.regressed), "bold red"))
    groups = _groups(report.regressed)
    for number, (result, *others) in enumerate(groups):
        name = (_name(result, others), "bold")
        page.add(name, f"  {shorten(result.reason, 400)}", lead=("  ✗ ", "red"))
        if broke := result.newly_failing:
            detail(tr("broke"), shorten(_demands(broke[:3]), 300), "")
        if number < MOST_ANSWERS:
            answers(result)
    _more(page, len(report.regressed) - sum(map(len, groups)))
    if report.fixed:
        page.add((title(tr("Fixed")) + _ids(comparison.fixed), "bold green"))
    for result in report.fixed[:MOST_ANSWERS] if with_fixes else ():
        page.add((shorten(result.case.id, 80), "bold"), lead=("  ✓ ", "green"))
        answers(result)
    overruled = set(comparison.overruled)
    undecided = [case_id for case_id in comparison.undecided if case_id not in overruled]
    for label, ids in (
        (tr("A criterion that was met is undecided now"), undecided),
        (tr("May have regressed; a person passed this finding before"), comparison.overruled),
        (tr("A criterion that was undecided is broken now"), comparison.unknown),
        (tr("Edited since the baseline"), comparison.edited),
        (tr("New"), comparison.new),
    ):
        if ids:
            page.add((title(label), "bold"), _ids(ids))


def _demands(outcomes: Sequence[Outcome]) -> str:
    """`must not have: invented price; "buy"`: a column is named once."""
    rest = (
        each.criterion if before.column == each.column else demand(each)
        for before, each in pairwise(outcomes)
    )
    return "; ".join([demand(outcomes[0]), *rest])


def _from_first_difference(old: str, new: str) -> tuple[str, str]:
    """Two answers that open alike are shown from just before their first difference."""
    old, new = " ".join(old.split()), " ".join(new.split())
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    same = min(len(old), len(new)) if same is None else same
    start = old.rfind(" ", max(same - 30, 0), same - 10) + 1 if same > 30 and old != new else 0
    was, now = (("…" if start else "") + shorten(text[start:], 68) for text in (old, new))
    return was or tr("(empty)"), now or tr("(empty)")


def _failures(page: Lines, report: Report) -> None:
    unstable = {each.case.id for each in report.unstable}
    rest = [
        r for r in report.not_passed if r.vs_baseline != "REGRESSED" and r.case.id not in unstable
    ]
    page.gap()
    if report.rivals and (rest or unstable):
        page.add((f"{report.run.version}:", "bold"))
    for kind in sorted(set(Result) - {Result.PASS}, key=SEVERITY.__getitem__, reverse=True):
        _cases(page, [each for each in rest if each.result is kind])
    if unstable:
        page.gap()
        page.add((tr("Unstable, with attempts that passed and attempts that failed:"), "bold"))
        _cases(page, report.unstable)


def _groups(results: Sequence[CaseResult]) -> list[list[CaseResult]]:
    """What gets a line: each case, but a reason that many share is given once."""
    groups: dict[tuple[str, str], list[CaseResult]] = defaultdict(list)
    sharing = Counter(result.reason for result in results)
    for result in results:
        is_common = sharing[result.reason] > MOST_ALIKE or bool(results[MOST_CASES:])
        groups[result.reason, "" if is_common else result.case.id].append(result)
    return sorted(groups.values(), key=len, reverse=True)[:MOST_CASES]


def _name(first: CaseResult, others: Sequence[CaseResult]) -> str:
    name = shorten(first.case.id, 80)
    if len(others) < MOST_CASES:
        return _ids([each.case.id for each in (first, *others)])
    return tr("{names} and {n} more", names=name, n=f"{len(others):,}")


def _cases(page: Lines, results: Sequence[CaseResult]) -> None:
    shown = _groups(results)
    width = min(max((len(group[0].case.id) for group in shown), default=0), 24)
    for first, *others in shown:
        label = (f"{first.result:<7}", COLOURS[first.result])
        page.add(
            (_name(first, others).ljust(width), "bold"),
            f"  {shorten(first.reason, 400)}",
            lead=label,
        )
    _more(page, len(results) - sum(map(len, shown)))


def _more(page: Lines, hidden: int) -> None:
    if hidden > 0:
        page.add((tr("…and {n:,} more; the results have them all.", n=hidden), "dim"), lead=" " * 7)


def _versions(page: Lines, report: Report) -> None:
    """Versions are numbered, as their names would not fit above the columns of cases."""
    header, *rows = figures_by_version(report)
    page.gap()
    page.table(header, [[f"{n}. {name}", *rest] for n, (name, *rest) in enumerate(rows, 1)])
    if cases := differing_cases(report):
        shown: list[list[Part]] = [
            [shorten(case_id, 30), *((word, COLOURS.get(word, "bold red")) for word in words)]
            for case_id, *words in cases[:MOST_CASES]
        ]
        page.gap()
        page.table([tr("Where they differ"), *(str(n + 1) for n in range(len(rows)))], shown)
        _more(page, len(cases) - MOST_CASES)


def _labels(page: Lines, report: Report) -> None:
    if not report.confusion:
        return
    (header, *scores), (labels, *matrix) = label_tables(report.confusion)
    # Labels are numbered too, so that the matrix stays narrow.
    numbers = [str(number + 1) for number in range(len(scores))]
    rows = [[f"{n}. {shorten(s[0], 30)}", *s[1:]] for n, s in zip(numbers, scores, strict=True)]
    page.gap()
    page.table(header, rows)
    counts = [[row[0], *cells[1:]] for row, cells in zip(rows, matrix, strict=True)]
    page.gap()
    page.table([labels[0], *numbers, *labels[len(numbers) + 1 :]], counts)
    if note := undecided_note(report.confusion):
        page.add((note, "dim"))


def _variants(page: Lines, report: Report) -> None:
    if not report.variants:
        return
    rows = [
        [
            shorten(arm.name, 20),
            passed_text(arm.rate),
            "–" if arm.feedback is None else f"{arm.feedback:.2f}",
        ]
        for arm in report.variants[:MOST_GROUPS]
    ]
    page.gap()
    page.table((tr("Variant"), tr("Passed"), tr("Feedback")), rows)
    _more(page, len(report.variants) - MOST_GROUPS)


def _verdict(page: Lines, report: Report) -> None:
    colour, rate = VERDICT_COLOURS.get(report.exit_code, "yellow"), report.pass_rate
    counts = [(f"  {grouped(n)} {name}", COLOURS[name]) for name, n in report.counts.items() if n]
    share = tr("{share} passed", share=percent(rate.value, rate.total))
    if waiting := _waiting_for_chat(report):  # until the reply, a pass rate says nothing
        share = tr("waiting for the judge: {n:,}", n=waiting)
    elif rate.undecided == rate.total:
        share = tr("none is decided")
    about = f"{report.run.version}: {share}" if report.rivals else share
    page.add(
        (f" {report.verdict} ", f"bold reverse {colour}"),
        *counts,
        (f"  ({about})" if counts else "  " + tr("no cases"), "dim"),
    )
    # With no gate of one's own every case must pass, and the counts say whether they did.
    gates = [g for g in report.gates if report.run.gates or (g.version and g.state != "holds")]
    for number, gate in enumerate(gates if report.results else ()):
        why = f"; {_why_open(report, gate.gate)}" if gate.state == "open" else ""
        page.fact("" if number else tr("Gates"), GATE_SIGNS[gate.state], f" {gate}{why}")


def _waiting_for_chat(report: Report) -> int:
    """How many cases are REVIEW with a question that the chat has yet to answer."""
    if not is_chat(report.run.judge):
        return 0
    undecided = (each.shown for each in report.not_passed if each.result is Result.REVIEW)
    return sum(any(o.question and not o.judged for o in each.outcomes) for each in undecided)


def _why_open(report: Report, gate: str) -> str:
    metric, versions = parse_gate(gate).metric, report.by_version.values()
    if metric == "cost_usd" and any(each.full_cost is None for each in versions):
        return tr("a price is unknown: set it under `prices` in the settings")
    if metric != "regression_count":
        return tr("REVIEW or ERROR rows leave it open")
    if report.comparison and report.comparison.compared:
        return tr("the undecided cases above leave it open")
    return tr("rows are failing, and there is no baseline to tell whether they regressed")


def _facts(page: Lines, report: Report) -> None:
    run, comparison = report.run, report.comparison
    if len(report.by_layer) > 1 and report.counts["FAIL"]:
        rates = (
            f"{name} {grouped(r.passed)}/{grouped(r.total)}" for name, r in report.by_layer.items()
        )
        page.fact(tr("Layers"), ", ".join(rates))
    if comparison and not report.rivals:
        if not (comparison.regressed or comparison.fixed):
            page.fact(tr("Baseline"), comparison.sentence)
        elif comparison.basis == "pinned":
            page.fact(tr("Baseline"), comparison.against)
        _what_changed(page, comparison)
    if run.regraded:
        said = tr("{model} (not asked: its earlier answers were graded again)", model=run.model)
        page.fact(tr("Model"), said)
    elif run.model == PASTED and not report.rivals:
        page.fact(tr("Model"), tr("none; the answers in `output` were graded"))
    if report.cost.reused or report.cost_usd != 0:
        page.fact(tr("Cost"), str(report.cost) if report.cost.reused else dollars(report.cost_usd))
    if report.saved_to:
        page.fact(tr("Results"), (report.saved_to, "bold"))


def _what_changed(page: Lines, comparison: Comparison) -> None:
    for number, each in enumerate(comparison.differences):
        values = f" {shorten(each.old, 200)} → {shorten(each.new, 200)}"
        change = each.title if each.what == "prompt" else each.title + values
        page.fact("" if number else tr("Changed"), change)
    moved = comparison.regressed or comparison.fixed
    if comparison.warning and (moved or comparison.basis != "history"):
        page.add((comparison.warning, "bold yellow"))


def _next_step(report: Report) -> str:
    if "\n" in report.stopped:
        return ""  # the cause came with its own advice
    if report.stopped:
        return tr("the same command goes on from here, and reuses the answers that were paid for.")
    if any(each.counts["ERROR"] for each in report.by_version.values()):
        return tr("mend what the ERROR rows name, and run again; what succeeded is reused.")
    if report.regressed and report.comparison and report.comparison.basis in ("history", "pinned"):
        return tr(
            "mend what broke and run again; `csv-evals report` shows the answers, and"
            " `csv-evals history --pin latest` accepts them."
        )
    if report.regressions:
        return tr("`csv-evals report` shows the answers side by side.")
    if _waiting_for_chat(report):
        return ""  # the notices give the steps
    waiting = [each.shown for each in report.not_passed if each.result is Result.REVIEW]
    if any(attempt.outcomes for attempt in waiting):
        if report.run.judge:
            return tr("decide the REVIEW rows in human_verdict or with `csv-evals review`.")
        return tr(
            "name a judge with --judge, or decide the REVIEW rows in human_verdict or with"
            " `csv-evals review`."
        )
    if waiting and report.run.model == PASTED and not any(a.output.strip() for a in waiting):
        return tr("add --model NAME, or set `model` in the settings file, above any [section].")
    if report.counts["FAIL"]:
        return tr("`csv-evals report` shows each failing answer with its evidence.")
    return ""
