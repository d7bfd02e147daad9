"""Cases by versions, as tables of text for the terminal, Markdown and the sheet's own tab."""

from csv_evals.history.baselines import identities
from csv_evals.language import tr
from csv_evals.records import PASTED, CaseResult, Run
from csv_evals.reports.figures import dollars, passed_text, seconds
from csv_evals.reports.report import Report
from csv_evals.sheets.table import Grid
from csv_evals.suite.identity import match


def figures_by_version(report: Report) -> Grid:
    """A header, then a row for each version. A column that would be empty is left out."""
    header = [tr("Version"), tr("Passed"), tr("Regressed"), tr("Fixed"), tr("Cost"), tr("Latency")]
    rows = []
    for name, each in report.by_version.items():
        changes = [f"{len(each.regressed):,}", f"{len(each.fixed):,}"]
        rows.append(
            [
                name,
                passed_text(each.pass_rate),
                *(changes if each.comparison else [tr("baseline"), ""]),
                "" if each.run.model == PASTED else dollars(each.full_cost),
                seconds(each.latency.median) if each.latency else "",
            ]
        )
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return [[row[column] for column in kept] for row in (header, *rows)]


def cases_by_version(report: Report) -> dict[str, list[CaseResult | None]]:
    """By case id, its result in each version."""

    def aligned(run: Run) -> list[CaseResult | None]:
        pairs = match(identities(run), identities(report.run))
        return [run.results[pairs[at]] if at in pairs else None for at in range(len(ids))]

    ids = [result.case.id for result in report.run.results]
    columns = [aligned(each.run) for each in report.by_version.values()]
    return dict(zip(ids, map(list, zip(*columns, strict=True)), strict=True))


def differing_cases(report: Report) -> Grid:
    """A row for each case on which the versions disagree, those that regressed first."""
    rows = [[id, *map(result_word, results)] for id, results in cases_by_version(report).items()]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    return sorted(differing, key=lambda row: "REGRESSED" not in row[1:])


def result_word(result: CaseResult | None) -> str:
    if result is None:
        return ""
    return "REGRESSED" if result.vs_baseline == "REGRESSED" else result.result.value


def versions_tab(report: Report) -> Grid:
    """A column for each version: its figures, each case's result, and further right its answers."""
    if not report.rivals:
        return [[tr("The latest run had one version. Its results are beside the cases.")]]
    header, *figures = map(list, zip(*figures_by_version(report), strict=True))
    header += [tr("{version}: answer", version=name) for name in report.by_version]
    run = [tr("Run id"), *(each.id for each in report.versions)]
    grid = [header, *figures, run, []]
    for case_id, results in cases_by_version(report).items():
        answers = [each.shown.output if each else "" for each in results]
        grid.append([case_id, *map(_result_cell, results), *answers])
    return [row + [""] * (len(header) - len(row)) for row in grid]


def _result_cell(result: CaseResult | None) -> str:
    word = result_word(result)
    return f"{word}: {result.reason}" if result and word != "PASS" else word
