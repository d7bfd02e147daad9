"""A summary for a CI job's page."""

import re
from collections.abc import Sequence

from csv_evals.display import listed, plain, shorten
from csv_evals.history.compare import Comparison
from csv_evals.language import tr
from csv_evals.records import SEVERITY
from csv_evals.reports.figures import demand, rate_text
from csv_evals.reports.labels import label_tables, undecided_note
from csv_evals.reports.report import Report
from csv_evals.reports.versions import differing_cases, figures_by_version
from csv_evals.stats import about_chance

# Together these keep the page far below the 1 MiB that GitHub allows.
MOST_ROWS = 50
LONGEST_CELL = 300
SPECIAL = re.compile(r"[\\`*_\[\]<>|~#!&$@]|:(?! )|(?<=www)\.", re.IGNORECASE)
GATE_SIGNS = {"holds": "✅", "failed": "❌", "open": "❔"}


def render_markdown(report: Report) -> str:
    run = report.run
    counts = ", ".join(f"{n:,} {name}" for name, n in report.counts.items() if n) or tr("no cases")
    blocks = [
        f"## {report.verdict}: {_text(run.suite)}",
        tr("{counts}. Pass rate: {rate}.", counts=counts, rate=rate_text(report.pass_rate)),
        _bullets([f"{GATE_SIGNS[gate.state]} {gate}" for gate in report.gates]),
    ]
    if report.rivals:
        header, *rows = figures_by_version(report)
        cases = _table([tr("Where they differ"), *report.by_version], differing_cases(report))
        blocks += [_table(header, rows), cases]
    for name, version in report.by_version.items():
        if version.comparison:
            blocks.append(f"### {_text(name)}" if report.rivals[1:] else "")
            blocks += _changes(version, version.comparison)
    others = [r for r in report.not_passed if r.vs_baseline != "REGRESSED"]
    others.sort(key=lambda each: -SEVERITY[each.result])
    failures = [(each.case.id, each.result, each.reason) for each in others]
    blocks.append(_table((tr("Case"), tr("Result"), tr("Reason")), failures))
    if report.confusion:
        blocks += [_table(table[0], table[1:]) for table in label_tables(report.confusion)]
        blocks.append(undecided_note(report.confusion))
    groups = {tr("layer {name}", name=name): rate for name, rate in report.by_layer.items()}
    groups |= {tr("tag {name}", name=name): rate for name, rate in report.by_tag.items()}
    groups |= {tr("variant {name}", name=arm.name): arm.rate for arm in report.variants}
    stopped = report.stopped and tr("Stopped early: {why}", why=tr(report.stopped))
    facts = tr(
        "Run {id}. Prompt {prompt}, model {model}, judge {judge}. Cost: {cost}.",
        id=run.id,
        prompt=run.prompt.version,
        model=run.model,
        judge=run.judge or tr("none"),
        cost=report.cost,
    )
    blocks += [
        _table((tr("Cases"), tr("Pass rate")), [(n, rate_text(r)) for n, r in groups.items()]),
        _bullets([stopped, *report.notices, *report.caveats, report.calibration]),
        _text(facts),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _changes(report: Report, comparison: Comparison) -> list[str]:
    notes = [f"{tr('Fixed')}: {listed(comparison.fixed)}"] if comparison.fixed else []
    # Chance is never offered beside a broken case, as if it were an excuse.
    if comparison.fixed and not (comparison.regressed or comparison.undecided):
        chance = about_chance(comparison.p_value)
        notes.append(tr("The change in the pass rate {chance}.", chance=chance))
    notes += [f"{tr('Changed')} {d.title}: {d.old} → {d.new}" for d in comparison.differences]
    regressed = [
        (each.case.id, "; ".join(map(demand, each.newly_failing)), each.reason)
        for each in report.regressed
    ]
    against = tr("Compared with {baseline}.", baseline=comparison.against)
    return [
        _text(f"{against} {comparison.sentence}"),
        _table((tr("Regressed"), tr("What broke"), tr("Reason")), regressed),
        _bullets([*notes, comparison.warning]),
    ]


def _text(text: str) -> str:
    """One line that makes no link, image, tag, formula or table cell."""
    return SPECIAL.sub(r"\\\g<0>", shorten(plain(text), LONGEST_CELL))


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines[:MOST_ROWS] if line)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [
        list(map(_text, header)),
        ["---"] * len(header),
        *(list(map(_text, row)) for row in rows[:MOST_ROWS]),
    ]
    more = "\n\n" + tr("…and {n:,} more.", n=len(rows) - MOST_ROWS) if rows[MOST_ROWS:] else ""
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) + more if rows else ""
