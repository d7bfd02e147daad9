"""Draft cases, for a person to accept."""

from collections.abc import Mapping, Sequence
from typing import Any

from csv_evals.errors import UserError, did_you_mean, raise_all
from csv_evals.improve import drafts as drafting
from csv_evals.improve.drafts import Complaint, Drift, complaint_id, question_key
from csv_evals.improve.masks import Masks
from csv_evals.improve.reviewed import read_reviewed
from csv_evals.improve.sheet_edits import Cells, add_rows, check_editable
from csv_evals.improve.task_model import TaskModel, choose_model, with_model
from csv_evals.language import current_language
from csv_evals.records import Record
from csv_evals.results.suite import Suite, open_suite
from csv_evals.run.run import Progress
from csv_evals.sheets import open_sheet
from csv_evals.sheets.columns import CRITERIA
from csv_evals.store import open_store

KINDS = ("complaints", "gaps", "variants")
LOW_RATING = 2


class Suggestions(Record, frozen=True):
    added: list[Cells]
    written_to: str
    drift: Drift | None
    errors: list[str]
    cost_usd: float | None

    def to_json(self) -> dict[str, Any]:
        drift = self.drift
        return {
            "added": [draft["case_id"] for draft in self.added],
            "written_to": self.written_to,
            "drift": drift and drift.rate.value,
            "drift_interval": drift and drift.rate.interval,
            "topics": drift.topics if drift else {},
            "errors": self.errors,
            "cost_usd": self.cost_usd,
        }


def suggest(
    sheet: Any,
    sample: Any = None,
    kinds: Sequence[str] = (),
    model: str | None = None,
    size: int = 20,
    seed: int = 0,
    out: str | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Suggestions:
    """Append at most `size` drafts of each kind. `sample` is a sheet of real conversations."""
    for kind in sorted(set(kinds) - set(KINDS)):
        raise UserError(f'there is no kind "{kind}".', did_you_mean(kind, KINDS))
    if "gaps" in kinds and sample is None:
        fix = "Draw a sheet of them with `csv-evals sample`, and name it with --from."
        raise UserError("gaps are found in real conversations.", fix)
    if size < 1:
        raise UserError("--size must be at least 1.", "Try --size 20.")
    suite = open_suite(sheet, {**(options or {}), "pasted": True})
    as_logged = {"pasted": True, "lang": current_language()}
    logged = None if sample is None else open_suite(sample, as_logged)
    rows, real = suite.rows(), logged.rows() if logged else None
    raise_all([*rows.problems, *(real.problems if real else ())])
    chosen_model = choose_model(model, suite.settings)
    if not kinds:
        kinds = KINDS[:2] if logged else ["variants", *(["complaints"] if chosen_model else [])]
    destination = open_sheet(out) if out else suite.sheet
    check_editable(destination)

    tested = {question_key(row.case) for row in rows.all}
    # A conversation that was added from the review page has no line yet for what went wrong in it.
    checked = {question_key(r.case) for r in rows.all if any(r[name] for name in CRITERIA)}
    # Cut to size before those already drafted are dropped, so that asking again adds nothing.
    complaints = [
        each
        for each in (_complaints(suite, logged or suite)[:size] if "complaints" in kinds else [])
        if complaint_id(each) not in rows.by_id
        if each.in_suite or question_key(each.case) not in checked
    ]

    async def work(task_model: TaskModel) -> tuple[list[Cells], Drift | None]:
        drafts = await drafting.from_complaints(task_model, complaints, rows.used)
        if not (real and "gaps" in kinds):
            return drafts, None
        cases = [row.case for row in rows.all if not row.case.draft]
        asked = [row.case for row in real.all]
        gaps, drift = await drafting.from_gaps(task_model, cases, asked, rows.used)
        taken = {f"gap-{each}" for each in (*tested, *(question_key(c.case) for c in complaints))}
        return drafts + [gap for gap in gaps[:size] if gap["case_id"] not in taken], drift

    drafts: list[Cells] = []
    drift: Drift | None = None
    errors: list[str] = []
    cost: float | None = 0.0
    if complaints or "gaps" in kinds:
        (drafts, drift), errors, cost = with_model(
            chosen_model, suite.settings, progress, work, suite.store_path
        )
    if "variants" in kinds:
        drafts += drafting.variants(rows, size, seed)
    return Suggestions(add_rows(destination, drafts), destination.name, drift, errors, cost)


def _complaints(suite: Suite, holder: Suite) -> list[Complaint]:
    """Those that say what was wrong come first."""
    with open_store(holder.store_path) as store:
        answers = read_reviewed(holder, store)
    in_suite, rows = holder is suite, holder.rows().by_id
    found: dict[str, tuple[bool, Complaint]] = {}
    for each in answers:
        case, question = each.case, question_key(each.case)
        comment = case.variables.get("user_comment", "").strip()
        disliked = case.feedback is not None and case.feedback <= LOW_RATING
        if case.draft or each.passed:
            continue
        if disliked or each.note or each.passed is False:
            said = {"note": each.note, "comment": comment}
            said["rating"] = f"{case.feedback:g}" if disliked else ""
            text = "; ".join(f"{name}: {text}" for name, text in said.items() if text)
            text = Masks().hide(text or "a person failed it")  # notes were never masked
            attachment = rows[case.id]["attachment"] if in_suite else ""
            complaint = Complaint(case, each.attempt.output, text, in_suite, attachment)
            found.setdefault(question, (not (each.note or comment), complaint))
    return [complaint for _, complaint in sorted(found.values(), key=lambda each: each[0])]
