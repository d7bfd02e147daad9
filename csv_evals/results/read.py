"""Reading the results in a sheet. No store is needed; one only adds the texts that were cut."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.errors import UserError
from csv_evals.language import Language, tr, translatable
from csv_evals.records import Attempt, Case, CaseResult, Result, Run, text_fingerprint
from csv_evals.results.format import unpack_result
from csv_evals.results.packing import with_findings
from csv_evals.results.rows import Row, Rows
from csv_evals.sheets import Sheet
from csv_evals.sheets.table import CUT_MARK
from csv_evals.store import Store
from csv_evals.store.runs import load_run, past_run
from csv_evals.suite.language import language_of

NOT_HELD = translatable("(the results file does not hold this answer)")
EDITED = translatable("the case or its answer was edited after it was checked; run it again")
DAMAGED = translatable("its run_info cell is damaged; run it again")


class Reader:
    """Gives rows their results, from their records and, where it has them, from the store."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store
        self._runs: dict[str, dict[str, CaseResult]] = {}

    def stored(self, run_id: str, case: str, answer: str) -> CaseResult | None:
        """A run's whole result for a case, found by one of its answers."""
        if run_id not in self._runs:
            run = load_run(self.store, run_id) if self.store else None
            self._runs[run_id] = {
                result.case.fingerprint + attempt.answer_fingerprint: result
                for result in (run.results if run else ())
                for attempt in result.attempts
            }
        return self._runs[run_id].get(case + answer)

    def run(self, row: Row) -> Run:
        """The run that filled the row, without its results."""
        assert row.run
        past = past_run(self.store, row.run.id) if self.store else None
        if past is None:
            return row.run
        return replace(past.run, baseline=past.run.baseline or row.run.baseline)

    def result(self, row: Row) -> CaseResult:
        """As it was run, whatever the row's cells hold now."""
        assert row.info and row.run
        return self._result(row, row.info.result, row.run.id)

    def rival_results(self, row: Row) -> list[CaseResult]:
        """The row's result in each of the versions that ran beside its own."""
        assert row.info and row.run
        pairs = zip(chain(row.info.rivals, repeat("")), row.run.rivals, strict=False)
        return [self._result(row, packed, rival.id) for packed, rival in pairs]

    def _result(self, row: Row, packed: str, run_id: str) -> CaseResult:
        assert row.info and row.run
        case = replace(row.case, fingerprint=row.info.case)
        if (result := unpack_result(packed)) is None:
            return _damaged(case)
        texts, shown = _answer_cells(row, result), result.shown.answer_fingerprint

        def keys_of(answer: str) -> list[str]:
            if (answer := answer or shown) in texts or not answer:
                return [row.sealing_key(texts.get(answer, ""))]
            return [row.sealing_key(cell) for cell in texts.values() if CUT_MARK in cell]

        result, has_findings = with_findings(result, packed, keys_of, tr(EDITED))
        if stored := self.stored(run_id, row.info.case, shown):
            old = stored.case
            case = replace(case, criteria=old.criteria, attachment=old.attachment, files=old.files)
            # Format 1 recorded only the attempt that is shown.
            if row.run.rules == 1 or not has_findings:
                result = replace(result, attempts=stored.attempts)
            whole = (each for each in stored.attempts if each.answer and not each.answer.whole)
            texts |= {each.answer_fingerprint: each.output for each in whole}
            result = replace(result, earlier=stored.earlier or result.earlier)
        earlier = result.earlier and _with_texts(result.earlier, texts)
        return replace(_with_texts(result, texts), case=case, earlier=earlier)


def _damaged(case: Case) -> CaseResult:
    return CaseResult(case, (Attempt(None, Result.REVIEW, tr(DAMAGED)),))


def _answer_cells(row: Row, result: CaseResult) -> dict[str, str]:
    """By fingerprint, the cells that may hold a result's answers."""
    output = row.recorded_output
    texts = {output.answer: row["output"]} if output else {}
    if result.earlier or any(each.answer_fingerprint not in texts for each in result.attempts):
        return {text_fingerprint(cell): cell for cell in ("", *row.table.grid[row.number])} | texts
    return texts


def _with_texts(result: CaseResult, texts: dict[str, str]) -> CaseResult:
    return replace(result, attempts=tuple(_with_text(each, texts) for each in result.attempts))


def _with_text(attempt: Attempt, texts: dict[str, str]) -> Attempt:
    if attempt.answer is None or not (whole := attempt.answer.whole):
        return attempt
    text = texts.get(whole, tr(NOT_HELD))
    is_whole = text_fingerprint(text) == whole
    answer = replace(attempt.answer, text=text, whole="" if is_whole else whole)
    return replace(attempt, answer=answer)


def read_run(chosen: Sequence[Row], store: Store | None) -> Run:
    """The chosen rows as they were run, under the name of the newest run among them."""
    reader = Reader(store)
    newest = max(chosen, key=lambda row: row.run_id)
    run = reader.run(newest)
    if run.baseline is None:  # another shard may have had one
        baselines = (row.run.baseline for row in chosen if row.run)
        run = replace(run, baseline=next(filter(None, baselines), None))
    return replace(run, results=tuple(map(reader.result, chosen)))


def read_rivals(run: Run, rows: Mapping[str, Row], store: Store) -> list[Run]:
    """The versions that ran beside a run that was read from these rows, not yet compared."""
    reader, rivals = Reader(store), []
    of_rows = [(reader.rival_results(rows[each.case.id]), each.case) for each in run.results]
    for place, named in enumerate(run.rivals):
        rival = replace(run, id=named.id, model=named.model, prompt=named.prompt, baseline=None)
        if past := past_run(store, named.id):
            rival = replace(rival, prompt=past.run.prompt, baseline=past.run.baseline)
        results = tuple(
            found[place] if found[place:] else _damaged(case) for found, case in of_rows
        )
        rivals.append(replace(rival, version=named.version, rivals=(), results=results))
    return rivals


def language_of_results(rows: Rows) -> Language:
    """That of the last run to fill these rows or, with none, the sheet's own."""
    return run.lang if (run := rows.last_run) else language_of(rows.table)


def filled_rows(rows: Rows, sheet: Sheet) -> list[Row]:
    if rows.filled:
        return rows.filled
    path = sheet.path or Path("cases.csv")
    fix = tr(
        "Give the file that a run wrote, such as {file}.",
        file=path.with_suffix(f".results{path.suffix}"),
    )
    raise UserError(tr("holds no results."), fix, sheet.name)


def read_last_run(rows: Rows, store: Store) -> tuple[Run, list[str]]:
    """The run that last filled the sheet, with no PASS for a row edited since; and notices."""
    own = _rows_of_last_run(rows.filled)
    edited = {row.case.id for row in own if edited_since(rows, row)}
    run, notices = without_edited(read_run(own, store), edited)
    ids = {row.case.id for row in own}
    if left_out := [case_id for case_id in reversed(rows.by_id) if case_id not in ids]:
        notices.append(tr("Not run in this run, so in no figure: {names}.", names=listed(left_out)))
    return run, notices


def without_edited(run: Run, edited: Collection[str]) -> tuple[Run, list[str]]:
    results = (without_pass(r, tr(EDITED)) if r.case.id in edited else r for r in run.results)
    passed = [r.case.id for r in run.results if r.case.id in edited and r.result is Result.PASS]
    notice = tr(
        "Edited after they passed, so REVIEW until they are run again: {names}.",
        names=listed(passed),
    )
    return replace(run, results=tuple(results)), [notice] if passed else []


def _rows_of_last_run(filled: Sequence[Row]) -> list[Row]:
    """Shards that fill one sheet count as one run."""

    def setup(run: Run) -> object:
        total = run.shard.partition("/")[2]
        return total, run.selection, run.prompt.version, run.model, run.params, run.judge

    runs = {row.run.id: row.run for row in filled if row.run}
    last = runs[max(runs)]
    ids = {run.id for run in runs.values() if last.shard and setup(run) == setup(last)} | {last.id}
    return [row for row in filled if row.run_id in ids]


def without_pass(result: CaseResult, why: str) -> CaseResult:
    """A PASS that is no longer true of its row becomes REVIEW."""
    if result.result is not Result.PASS:
        return result
    # The answer is dropped, or a person's old verdict on it would pass the row again.
    shown = Attempt(None, Result.REVIEW, why, (), result.shown.judge_calls)
    return replace(result, attempts=(shown, *result.attempts[1:]), vs_baseline="")


def edited_since(rows: Rows, row: Row) -> bool:
    """Whether a filled row's input, criteria or answer is no longer what was run."""
    has_other_answer = row.info and row.info.output and not row.recorded_output
    return bool(has_other_answer) or not rows.case_is_as_run(row)
