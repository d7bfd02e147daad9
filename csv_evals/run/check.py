"""What a run would make of a sheet, found out without asking a model."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from csv_evals.checks import read_criteria
from csv_evals.checks.criterion import Decider
from csv_evals.checks.sensitive import find_sensitive
from csv_evals.display import listed
from csv_evals.engine.targets import SheetTarget
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm import check_ready
from csv_evals.llm.preflight import key_problem
from csv_evals.records import Case, Column, Record, total_cost
from csv_evals.results.rows import Row
from csv_evals.run.estimate import Calls, estimate_calls
from csv_evals.run.plan import Plan, make_plan
from csv_evals.suite.cases import EVERY_CASE, typed_cells
from csv_evals.suite.criteria import criteria_cell, criteria_columns

HIDDEN = "(hidden)"


class Reading(Record, frozen=True):
    """How one criterion was understood."""

    case_id: str
    cell: str  # empty for a criteria sheet's
    column: str
    criterion: str
    reading: str
    decider: Decider


class Checkup(Record, frozen=True):
    problems: list[UserError]  # any of them stops a run
    sheet: str = ""  # empty if it could not be read
    prompts: list[str] = []
    cases: int = 0
    columns: dict[str, str] = {}  # what each header was taken for
    readings: list[Reading] = []
    notes: list[str] = []  # worth a look, but a run goes ahead
    calls: list[Calls] = []
    judge: str = ""

    @property
    def cost(self) -> float | None:
        """An estimate in USD, or None if a price is unknown."""
        return total_cost(each.cost_usd for each in self.calls)

    def to_json(self) -> dict[str, Any]:
        problems = [{"where": p.where, "what": p.what, "fix": p.fix} for p in self.problems]
        fields = {name: getattr(self, name) for name in self.__struct_fields__}
        return {"ok": not problems, **fields, "problems": problems, "cost_usd": self.cost}


def check(sheet: Any, **options: Any) -> Checkup:
    """Takes what `run` takes. Whatever would stop that run is in `problems`, not raised."""
    try:
        plan = make_plan(sheet, options)
    except UserError as problem:
        return Checkup([problem])
    # People ask what a run would cost before they have a key.
    no_key = {str(key_problem(model)) for model in plan.models if not model.secret}
    unready = check_ready(plan.models, plan.settings)
    problems = plan.problems + [problem for problem in unready if str(problem) not in no_key]
    try:
        plan.suite.check_writable()
    except UserError as problem:
        problems.append(problem)
    table = plan.rows.table
    notes = [f"{problem.what} {problem.fix}" for problem in unready if str(problem) in no_key]
    notes += [*plan.notices, *_personal_data(plan)]
    if not plan.problems:  # or else some criteria may be unreadable
        notes += _case_notes(plan)
    prompts = (target.prompt for target in plan.targets)
    sources = (source for prompt in prompts for source in (prompt.source, prompt.system_source))
    calls = [] if plan.problems else estimate_calls(plan)
    cost, ceiling = total_cost(each.cost_usd for each in calls), plan.settings.max_cost
    if cost and ceiling is not None and cost > ceiling:
        notes.append(
            tr("The estimate is above --max-cost, so a run may stop before its last case.")
        )
    return Checkup(
        problems,
        tr("{name}, tab {tab}", name=table.name, tab=table.tab) if table.tab else table.name,
        list(dict.fromkeys(filter(None, sources))),
        len(plan.chosen),
        _columns(plan),
        list(_readings(plan)),
        list(map(_masked, notes)),
        calls,
        plan.grader.judge.name if plan.grader.judge else "",
    )


def _columns(plan: Plan) -> dict[str, str]:
    table, used = plan.rows.table, {name for each in plan.targets for name in each.used_columns}
    names = {column: name for name, column in table.columns.items()}
    read = {column for case in plan.cases for column, _ in case.criteria} - {"promptfoo"}
    names |= {at: name for name, at in criteria_columns(table, used) if name in read}
    return {table.header[column].strip(): names[column] for column in sorted(names)}


def _readings(plan: Plan) -> Iterator[Reading]:
    table = plan.rows.table
    for column, cell in plan.suite.context.shared_criteria:
        yield from _read_cell(EVERY_CASE, "", column, cell, None)
    shared = (row for row in table.rows() if table.cell(row, "case_id").strip() == EVERY_CASE)
    ids = dict.fromkeys(shared, EVERY_CASE) | {row.number: row.case.id for row in plan.chosen}
    columns = criteria_columns(table, {name for each in plan.targets for name in each.used_columns})
    cases = {row.number: row.case for row in plan.chosen}
    for row, case_id in ids.items():
        for column, index in columns:
            if cell := criteria_cell(table, row, index):
                case = cases.get(row)
                if case and (column, cell) not in case.criteria:
                    continue  # the column is one that another criterion reads
                place = table.cell_name(row, index)
                yield from _read_cell(_masked(case_id), place, column, cell, case)


def _read_cell(
    case_id: str, place: str, column: Column, cell: str, case: Case | None
) -> Iterator[Reading]:
    if find_sensitive(cell, blocking_only=True):
        yield Reading(case_id, place, column, HIDDEN, tr("it holds a key or a card number"), "rule")
        return
    with suppress(UserError):  # it is among the problems
        for criterion in read_criteria(column, cell):
            each = criterion.filled(case) if case else criterion
            yield Reading(
                case_id, place, each.column, _masked(each.text), each.reading, each.decider
            )


def _masked(text: str) -> str:
    for secret in reversed(find_sensitive(text, blocking_only=True)):
        text = text[: secret.start] + HIDDEN + text[secret.end :]
    return text


def _personal_data(plan: Plan) -> list[str]:
    table = plan.rows.table
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for row in plan.chosen:
        cells = dict(enumerate(typed_cells(table, row.number)))
        if row.case.attachment:
            cells[table.columns["attachment"]] = row.case.attachment
        if find_sensitive("\n".join(cells.values())):
            for column, cell in cells.items():
                for found in (each for each in find_sensitive(cell) if not each.blocking):
                    places[found.kind][table.cell_name(row.number, column)] = None
    for target in plan.targets:
        for found in find_sensitive(f"{target.prompt.text}\n{target.prompt.system}"):
            if not found.blocking:
                places[found.kind][tr("the prompt")] = None
    return [
        tr("Personal data ({kind}): {cells}.", kind=tr(kind), cells=listed(cells))
        for kind, cells in places.items()
    ]


def _case_notes(plan: Plan) -> Iterator[str]:
    grader, pasted = plan.grader, isinstance(plan.targets[0], SheetTarget)

    def needs_judge(row: Row) -> bool:
        return any(each.decider == "judge" for each in grader.criteria(row.case))

    tests: dict[str, Callable[[Row], object]] = {
        tr("No criteria, so the result is REVIEW"): lambda row: not grader.criteria(row.case),
        tr("No answer in `output` and no --model, so the result is REVIEW"): lambda row: (
            pasted and not (row["output"].strip() or row.written)
        ),
        tr(
            "No judge is named (--judge chat needs no key), so the result may be REVIEW"
        ): lambda row: not grader.judge and needs_judge(row),
        tr("The input is empty"): lambda row: (
            "input" in row.table.columns
            and not (row.case.input.strip() or row["attachment"].strip())
        ),
        tr("Drafts, which count in no figure"): lambda row: row.case.draft,
    }
    for what, applies in tests.items():
        if ids := [row.case.id for row in plan.chosen if applies(row)]:
            yield f"{what}: {listed(ids)}."
    table = plan.rows.table
    if bare := [str(row + 1) for row in table.rows() if table.is_bare(row)]:
        yield tr(
            "Rows with no id, input or criteria, which are not cases: {names}.", names=listed(bare)
        )
    if duplicates := list(_duplicates(plan.chosen, pasted)):
        yield tr(
            "Duplicate cases, with the same input and criteria: {names}.", names=listed(duplicates)
        )


def _duplicates(rows: Iterable[Row], pasted: bool) -> Iterator[str]:
    """Two answers to one question are two cases, and so are two arms of an experiment."""
    firsts: dict[tuple[str, ...], Row] = {}
    for row in rows:
        key = row.case.fingerprint, row["output"] * pasted, row.case.variables.get("variant", "")
        if (first := firsts.setdefault(key, row)) is not row:
            yield tr("{case} repeats {first}", case=row.case.id, first=first.case.id)
