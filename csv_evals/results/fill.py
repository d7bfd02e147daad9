"""The edits that put a run's results into a sheet, and lose nothing that a person typed."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.language import tr, translatable
from csv_evals.records import Answer, CaseResult, Review, Run, Typed, text_fingerprint
from csv_evals.results.cell_hashes import typed_over, with_hashes
from csv_evals.results.cells import (
    earlier_answer,
    repeat_cells,
    result_cells,
    version_cells,
)
from csv_evals.results.format import (
    FORMAT_VERSION,
    LONGEST_RESULT,
    LONGEST_RUN,
    Output,
    RunInfo,
    info_cell,
    pack_run,
    unpack_result,
    unpack_run,
)
from csv_evals.results.packing import pack_result
from csv_evals.results.read import EDITED, Reader, without_pass
from csv_evals.results.review_cells import hashed
from csv_evals.results.reviews import Reviews, apply_reviews, by_case, earlier_lines, shown_review
from csv_evals.results.rows import Row, Rows
from csv_evals.sheets import Edits, Sheet
from csv_evals.sheets.columns import (
    BASELINE_COLUMNS,
    FIRST_COLUMNS,
    LAST_COLUMNS,
    REVIEW_COLUMNS,
    RUNNER_COLUMNS,
    VERSION_COLUMN,
    role_of,
    version_column,
)
from csv_evals.sheets.table import CUT_MARK, Editor
from csv_evals.suite.identity import NO_ANSWER, Identity, match, same_case

RESULT_COLUMNS = [name for name in RUNNER_COLUMNS if name != "run_info"]
NOTE_COLUMNS = (*REVIEW_COLUMNS, "earlier_reviews", "failure_mode")
FROM_SHARD = (*BASELINE_COLUMNS, "pasted_output", "failure_mode")
OTHER_PROMPT = translatable("it passed with an earlier prompt, and has not been run with this one")
PASTED_SEPARATOR = "\n\n---\n"

Cells = dict[str, str]


class Filler:
    """One pass over `rows`. With no run, only people's reviews are brought up to date."""

    def __init__(
        self,
        rows: Rows,
        previous: Rows | None,
        into: Sheet,
        run: Run | None,
        rivals: Sequence[Run],
        shard_rows: Mapping[str, Row] | None = None,
    ) -> None:
        """`previous` is the separate results file that is being replaced.

        For a merged run, `shard_rows` has each result's row in its own shard's file.
        """
        self.shard_rows = shard_rows or {}
        self.rows, self.into, self.run, self.rivals = rows, into, run, rivals
        self.editor = Editor(rows.table)
        self.is_replacing = previous is not None
        self.old = rows.counterparts(previous)
        self.results = {result.case.id: result for result in run.results} if run else {}
        if run and not shard_rows:
            self.results = _results_by_row(run.results, rows)
        self.shown_reviews: list[Typed] = []  # in the rows that have no record to hold them
        self.holds_peoples_text = False  # whether it writes notes that no other file may have
        self._rivals = [{result.case.id: result for result in each.results} for each in rivals]
        old_columns = previous.table.columns if previous else {}
        others = list(filter(VERSION_COLUMN.fullmatch, old_columns | rows.table.columns))
        self._version_reviews = [name for name in others if role_of(name) in REVIEW_COLUMNS]
        self._version_columns = [name for name in others if name not in self._version_reviews]
        self._has_notes = not (old_columns | rows.table.columns).keys().isdisjoint(NOTE_COLUMNS)
        self._packed_run = pack_run(run) if run else ""
        self._infos: dict[int, RunInfo] = {}
        self._moved: list[str] = []
        self._beside_version: list[str] = []
        self._outdated: list[str] = []

    def edits(self, reviews: Reviews, in_source: Reviews, surroundings: str | None) -> Edits:
        """`in_source` and `surroundings` are for a copy: its source's reviews, and other text."""
        if self.run or self.is_replacing:
            for name in self._columns():
                self.editor.column(name)
        of_case = by_case(reviews, map(self._identity, self.rows.all))
        typed = by_case(in_source, (row.identity for row in self.rows.all))
        for row in self.rows.all:
            self._fill(row, of_case.get(row.case.id, ()), typed.get(row.case.id, ()))
        if "run_info" in self.editor.columns:
            made_by = {self.rows.by_id[id].number: each for id, each in self.results.items()}
            for number, info in with_hashes(
                self.rows, self.editor, self._infos, self.into, surroundings
            ):
                self._infos.pop(number, None)
                self.editor.set(number, "run_info", info_cell(info, made_by.get(number)))
        return self.editor.edits

    def _columns(self) -> list[str]:
        """Those that the sheet is to have, in their order. Others are added as rows need them."""
        if not self.rivals:
            earlier = ["baseline_output"] if any(map(earlier_answer, self.results.values())) else []
            return [*FIRST_COLUMNS, *earlier, *LAST_COLUMNS]
        first, *between = (rival.version for rival in self.rivals)
        own = ("result", "reason", "output", *REVIEW_COLUMNS)
        versions = [version_column(name, first) for name in REVIEW_COLUMNS]
        versions += [version_column(name, each) for each in between for name in own]
        output, *folded = BASELINE_COLUMNS
        return [*FIRST_COLUMNS, output, *versions, *folded, *LAST_COLUMNS]

    def notices(self, source: Sheet) -> list[str]:
        placed = {result.case.id for result in self.results.values()}
        lost = [r.case.id for r in self.run.results if r.case.id not in placed] if self.run else []
        outdated = set(self._outdated)
        ids_by_notice = {
            tr("The answer or case changed, so reviews moved to earlier_reviews"): [
                each for each in self._moved if each not in outdated
            ],
            tr(
                "Reviews moved to the columns of the version that they are of"
            ): self._beside_version,
            tr(
                "Reviews in {source} are of an earlier answer or case, and do not count"
                " (give them anew in {results})",
                source=source.name,
                results=self.into.name,
            ): self._outdated,
            tr("Edited during the run, so not filled in"): lost,
        }
        return [f"{what}: {listed(ids)}." for what, ids in ids_by_notice.items() if ids]

    def _identity(self, row: Row) -> Identity:
        """The case and the answer that the row is about to show."""
        result, old = self.results.get(row.case.id), self.old.get(row.case.id, row)
        if result and (answer := result.shown.answer_fingerprint):
            return Identity(row.case.id, result.case.fingerprint, answer)
        return old.recorded._replace(id=row.case.id) if old.run else row.identity

    def _fill(self, row: Row, reviews: Reviews, in_source: Reviews) -> None:
        old, result = self.old.get(row.case.id, row), self.results.get(row.case.id)
        info: RunInfo | None
        if result:
            cells, info = self._from_result(row, old, result)
        elif self.run or self.is_replacing:
            cells, info = self._from_last_run(row, old, reviews)
        else:
            cells, info = {}, self._upgraded_info(row) if row.run else None
        notes: list[str] = []
        if self._has_notes:
            notes = [row["earlier_reviews"], old["earlier_reviews"]]
            if self.run:
                notes += _unknown_review(row["human_verdict"], row["human_note"], reviews)
            if "failure_mode" not in row.table.columns:  # `cluster` writes it into a results file
                cells["failure_mode"] = old["failure_mode"]
        if shard := self.shard_rows.get(row.case.id):
            notes.append(shard["earlier_reviews"])
            cells |= {name: shard[name] for name in FROM_SHARD if shard[name]}
        if "result" in row.table.columns:
            ours = (*RESULT_COLUMNS, *self._version_columns)
            notes += typed_over(row, (name for name in ours if name in cells))
        for name in self._version_reviews:
            cell = (old[name], "") if role_of(name) == "human_verdict" else ("", old[name])
            notes += _unknown_review(*cell, reviews)
            cells[name] = ""
        if reviews or any(notes):
            info = self._fill_reviews(row, info, reviews, in_source, notes, cells)
        if "earlier_reviews" in cells or cells.get("failure_mode"):
            self.holds_peoples_text = True
        self.editor.update(row.number, cells, self.into.storable)
        if info:
            self._infos[row.number] = info

    def _fill_reviews(
        self,
        row: Row,
        info: RunInfo | None,
        reviews: Reviews,
        in_source: Reviews,
        notes: Sequence[str],
        cells: Cells,
    ) -> RunInfo | None:
        """Add the review cells of every version to `cells`, and record what they hold."""
        subject, result = row.identity, self.results.get(row.case.id)
        if info:
            answer = info.output.answer if info.output else NO_ANSWER
            subject = Identity(row.case.id, info.case, answer)
            result = result or unpack_result(info.result)
        shown = shown_review(reviews, subject, result)
        in_cells = [shown]
        written = self._put_review(shown, REVIEW_COLUMNS, row, cells)
        if info and (run := unpack_run(info.run)) and run.rivals:
            recorded = []
            for rival, packed in zip(run.rivals, info.rivals, strict=False):
                review = None
                if theirs := unpack_result(packed):
                    about = subject._replace(answer=theirs.shown.answer_fingerprint)
                    review = shown_review(reviews, about, theirs)
                in_cells.append(review)
                columns = [version_column(name, rival.version) for name in REVIEW_COLUMNS]
                review = self._put_review(review, columns, row, cells)
                recorded.append(review and hashed(review))
            info = replace(info, rival_reviews=tuple(recorded) if any(recorded) else ())
        cells["earlier_reviews"] = earlier_lines(reviews, list(filter(None, in_cells)), notes)
        old = self.old.get(row.case.id, row)
        if not written and (old["human_verdict"] + old["human_note"]).strip():
            (self._beside_version if any(in_cells) else self._moved).append(row.case.id)
        return self._record_review(row, info, written, in_source)

    def _put_review(
        self, review: Review | None, columns: Sequence[str], row: Row, cells: Cells
    ) -> Review | None:
        """Put a review in its verdict and note columns, and return it as they will hold it."""
        note = self.into.storable(review.note) if review else ""
        cells.update(zip(columns, (review.verdict if review else "", note), strict=True))
        return review and replace(review, note=note, case_id=row.case.id)

    def _record_review(
        self, row: Row, info: RunInfo | None, written: Review | None, in_source: Reviews
    ) -> RunInfo | None:
        """Record what the review cells hold, so that a person's change to them can be noticed."""
        source = next((each for each in in_source if each.verdict or each.note), None)
        if source and not (written and written.answer == source.answer):
            self._outdated.append(row.case.id)
        source = source and Review(source.case, source.answer, source.verdict, source.note)
        if info is None:
            if written and (written.verdict or written.note):
                fields = (written.case, written.answer, written.verdict, written.note)
                self.shown_reviews.append(Typed(*fields, case_id=row.case.id))
            return None
        return replace(
            info, review=written and hashed(written), source_review=source and hashed(source)
        )

    def _from_result(self, row: Row, old: Row, result: CaseResult) -> tuple[Cells, RunInfo]:
        shown = result.shown
        answer, whole = shown.answer, shown.answer_fingerprint
        output: Output | None
        if answer and whole:
            text = self.into.storable(answer.text)
            is_cut = answer.whole or text != answer.text
            output = Output(whole, text_fingerprint(text) if is_cut else "", result.asked)
            cells = {"output": text} if answer.pasted else _with_model_output(row, text)
        else:
            cells, output = self._earlier_output(row, old)
        rivals = [each.get(result.case.id) for each in self._rivals] if self._rivals else []
        packed = self._pack(row, result)
        info = RunInfo(
            FORMAT_VERSION,
            result.case.fingerprint,
            output,
            self.rows.inputs_hash(row, self.rows.used, self.into.storable),
            self.rows.used,
            run=self._packed_run,
            result=packed,
            rivals=self._pack_rivals(row, rivals, len(packed)) if rivals else (),
            answer_column=self.rows.answer_column,
        )
        cells |= result_cells(result, *rivals[:1])
        if self._version_columns:
            cells |= dict.fromkeys(self._version_columns, "")
        if len(result.attempts) > 1:
            cells |= repeat_cells(result)
        for place, rival in enumerate(rivals):
            if rival:
                version = self.rivals[place].version
                cells |= version_cells(version, rival) if place else {}
                cells |= repeat_cells(rival, version)
        return cells, info

    def _pack(self, row: Row, result: CaseResult, room: int = LONGEST_RESULT) -> str:
        stored = self.into.storable

        def key_of(answer: Answer | None) -> str | None:
            # In format 1, attempts with no answer repeat the findings of the one that is shown.
            answer = answer if answer and not answer.error else result.shown.answer
            if answer is None or answer.error:
                return row.sealing_key("", stored)
            is_known = not answer.whole or CUT_MARK in answer.text
            return row.sealing_key(answer.text, stored) if is_known else None

        return pack_result(result, key_of, room)

    def _pack_rivals(
        self, row: Row, rivals: Sequence[CaseResult | None], used: int
    ) -> tuple[str, ...]:
        """`used` is the length of the row's own result. The rest of the cell is split evenly."""
        room = (LONGEST_RESULT + LONGEST_RUN - used) // max(len(rivals), 1)
        return tuple(
            self._pack(row, replace(each, earlier=None), room) if each else "" for each in rivals
        )

    def _upgraded_info(self, row: Row) -> RunInfo | None:
        """A filled row's record, in today's format."""
        if row.info is None or row.info.v == FORMAT_VERSION:
            return row.info
        result, rivals = Reader().result(row), Reader().rival_results(row)
        packed = self._pack(row, result)
        packed_rivals = self._pack_rivals(row, rivals, len(packed))
        return replace(row.info, v=FORMAT_VERSION, result=packed, rivals=packed_rivals)

    def _earlier_output(self, row: Row, old: Row) -> tuple[Cells, Output | None]:
        """With no new answer, the one that a model gave before stays, under that model's name."""
        if not (old.info and old.run and (output := old.written)):
            return {}, Output(text_fingerprint(row.pasted)) if row.pasted else None
        if not output.run and (result := unpack_result(old.info.result)):
            is_cut_off = bool(result.shown.answer and result.shown.answer.cut_off)
            output = replace(output, run=old.run.id, model=result.model, prompt=result.prompt)
            output = replace(output, is_partial=is_cut_off or len(result.attempts) > 1)
        return _with_model_output(row, old["output"]), output

    def _from_last_run(self, row: Row, old: Row, reviews: Reviews) -> tuple[Cells, RunInfo | None]:
        """A row that the run left out keeps its result. A PASS stays only while it is true."""
        if not (old.info and old.run and unpack_result(old.info.result)):
            return dict.fromkeys((*RESULT_COLUMNS, *self._version_columns), ""), None
        recorded = Reader().result(old)
        result = apply_reviews(replace(recorded, case=row.case), reviews)
        if result.result is not recorded.result:
            result = replace(result, vs_baseline="")
        output = old.info.output
        has_other_answer = output and not old.written and row.identity.answer != output.answer
        if has_other_answer or not same_case(old.info.case, row.case.fingerprint):
            result = without_pass(result, tr(EDITED))
        elif self.run and result.asked and result.prompt != self.run.prompt.version:
            result = without_pass(result, tr(OTHER_PROMPT))
        kept = (*BASELINE_COLUMNS, *self._version_columns)
        cells = result_cells(result) | {name: old[name] for name in kept}
        if old.written:
            cells |= _with_model_output(row, old["output"])
        return cells, self._upgraded_info(old)


def _unknown_review(verdict: str, note: str, reviews: Reviews) -> list[str]:
    """What a row's review cells hold, if no known review of its case says the same.

    It happens when a row gets another id and another input at once.
    """
    verdict, note = verdict.strip(), " ".join(note.split())
    known = ((each.verdict, " ".join(each.note.split())) for each in reviews)
    if not (verdict or note) or any(verdict in ("", v) and note in n for v, n in known):
        return []
    return [": ".join(filter(None, (verdict, note)))]


def _results_by_row(results: Sequence[CaseResult], rows: Rows) -> dict[str, CaseResult]:
    """Results by row id, without those whose rows were edited during the run."""

    def fits(result: CaseResult, row: Row) -> bool:
        if result.case.fingerprint != row.case.fingerprint:
            return False
        answer = result.shown.answer
        if not (answer and answer.pasted) or answer.text == row["output"]:
            return True
        return result.shown.answer_fingerprint == row.identity.answer

    by_id = ((result, rows.by_id.get(result.case.id)) for result in results)
    placed = {row.case.id: result for result, row in by_id if row and fits(result, row)}
    if left := [result for result in results if placed.get(result.case.id) is not result]:
        free = [row for row in rows.by_id.values() if row.case.id not in placed]
        moved = [Identity(r.case.id, r.case.fingerprint, r.shown.answer_fingerprint) for r in left]
        for new, old in match(moved, [row.identity for row in free]).items():
            if fits(left[old], free[new]):
                placed[free[new].case.id] = left[old]
    return placed


def _with_model_output(row: Row, output: str) -> Cells:
    """The cells that put a model's answer in `output`, and a person's text beside it."""
    kept = row["pasted_output"]
    if row.pasted and row.pasted not in kept.split(PASTED_SEPARATOR):
        kept = f"{kept}{PASTED_SEPARATOR}{row.pasted}" if kept.strip() else row.pasted
    return {"output": output, "pasted_output": kept}
