"""Past runs, for a terminal and for programs."""

from collections.abc import Collection, Sequence

from rich.console import Console

from csv_evals.display import shorten
from csv_evals.history.compare import prompt_text
from csv_evals.language import tr
from csv_evals.records import CaseResult, Prompt, Run
from csv_evals.reports.figures import dollars
from csv_evals.reports.lines import COLOURS, Lines, Part
from csv_evals.store.runs import PastRun


def print_runs(runs: Sequence[PastRun], pinned: Collection[str], console: Console) -> None:
    """One table for each sheet. A run's id starts with its date and time, in UTC."""

    def row(past: PastRun) -> list[Part]:
        run, summary = past.run, past.summary
        regressed = summary.metrics.get("regression_count")
        notes = (
            run.version != run.model and run.version,
            run.id in pinned and tr("pinned"),
            regressed and tr("{regressed:,.0f} regressed", regressed=regressed),
            run.stopped and tr("stopped early"),
            run.stage and tr("stage {stage}", stage=run.stage),
            run.shard and tr("shard {shard}", shard=run.shard),
        )
        passed = f"{summary.counts.get('PASS', 0):,}/{sum(summary.counts.values()):,}"
        return [
            run.id,
            (passed, "green" if summary.passed else "red"),
            *(run.prompt.version, shorten(run.model, 40), dollars(summary.cost_usd)),
            (", ".join(str(note) for note in notes if note), "yellow"),
        ]

    page = Lines(console)
    if not runs:
        page.add(tr("There are no runs in this folder yet. Start with: csv-evals run SHEET"))
    for suite in dict.fromkeys(past.run.suite for past in runs):
        page.gap()
        page.add((suite, "bold underline"))
        header = (tr("Run id"), tr("Passed"), tr("Prompt"), tr("Model"), tr("Cost"), "")
        page.table(header, [row(past) for past in runs if past.run.suite == suite])
    page.print()


def print_case(results: Sequence[tuple[Run, CaseResult]], console: Console) -> None:
    page = Lines(console)
    for run, result in results:
        change = f" {result.vs_baseline}" if result.vs_baseline else ""
        page.gap()
        page.add(
            f"{run.id}  ",
            (result.result + change, f"bold {COLOURS[result.result]}"),
            (f"  {run.suite}, {tr('prompt')} {run.prompt.version}, {run.model}", "dim"),
        )
        page.add(result.reason, lead="  ")
        if result.shown.output:
            page.add((shorten(result.shown.output, 300), "dim"), lead=("  > ", "dim"))
    page.print()


def print_prompt(prompt: Prompt, console: Console) -> None:
    page = Lines(console)
    for line in prompt_text(prompt).split("\n"):
        page.add(line)
    page.print()


def run_json(past: PastRun, pinned: Collection[str]) -> dict[str, object]:
    figures = ("passed", "counts", "metrics", "cost_usd")
    found = {name: getattr(past.summary, name) for name in figures}
    return _set_up(past.run) | found | {"pinned": past.run.id in pinned}


def case_json(run: Run, result: CaseResult) -> dict[str, object]:
    cells = {"result": result.result, "reason": result.reason, "output": result.shown.output}
    return _set_up(run) | cells | {"vs_baseline": result.vs_baseline}


def _set_up(run: Run) -> dict[str, object]:
    names = {"run_id": run.id, "started": run.started, "sheet": run.suite}
    return names | {"prompt": run.prompt.version, "model": run.model, "judge": run.judge or None}
