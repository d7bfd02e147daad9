"""Today's cases with their latest results, as cards. A page is sent only those that changed."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from csv_evals.display import shorten
from csv_evals.history.baselines import identities
from csv_evals.improve.reviewed import ReviewedAnswer, answers_of_result
from csv_evals.records import (
    Answer,
    Attempt,
    Case,
    CaseResult,
    Prompt,
    Result,
    Run,
    text_fingerprint,
)
from csv_evals.reports.html.cards import CaseCard, Texts, case_card, unchecked_card
from csv_evals.reports.html.report import result_card
from csv_evals.results.rows import Row, Rows
from csv_evals.suite.identity import match, same_input


class LatestResult(NamedTuple):
    result: CaseResult
    prompt: Prompt
    is_current: bool  # the row is still what was run


class _Entry(NamedTuple):
    source: object  # all that the entry was made from
    serial: int
    data: Mapping[str, object]


def latest_results(rows: Rows, runs: Sequence[Run]) -> dict[str, LatestResult]:
    """`runs` has the newest first. A row that a stopped run never reached keeps its older one."""
    found: dict[str, LatestResult] = {}
    today = [row.identity for row in rows.all]
    for run in runs:
        for now, before in match(identities(run), today).items():
            row, result = rows.all[now], run.results[before]
            if row.case.id not in found and not (run.stopped and result.shown.answer is None):
                is_current = _is_current(row, result, run, rows.used)
                found[row.case.id] = LatestResult(result, run.prompt, is_current)
    return found


def _is_current(row: Row, result: CaseResult, run: Run, used: Collection[str]) -> bool:
    def content(case: Case) -> object:
        columns = [case.variables.get(name, "") for name in (*used, *run.columns)]
        return case.input, case.history, case.attachment, case.files, case.criteria, columns

    case, answer = result.case, result.shown.answer
    if answer and answer.pasted:  # in `output`, or in the column of one of several versions
        cells = row.case.variables.values() if run.rivals else ()
        today = (row.identity.answer, *map(text_fingerprint, cells))
        is_same_answer = result.shown.answer_fingerprint in today
    else:  # a model's answer stands beside a pasted one, which it does not replace
        is_same_answer = bool(result.asked) or not row.pasted
    is_same_case = case.fingerprint == row.case.fingerprint or content(case) == content(row.case)
    return is_same_answer and is_same_case


def shown_answer(row: Row, latest: LatestResult | None) -> Answer | None:
    """The answer that today's criteria would be tried on, as far as it is known."""
    if (
        latest
        and latest.result.asked
        and same_input(latest.result.case.fingerprint, row.case.fingerprint)
    ):
        return latest.result.shown.answer
    return Answer(row.pasted, pasted=True) if row.pasted else None


def verdict_item(latest: LatestResult) -> ReviewedAnswer | None:
    """The answer that Pass and Fail are about: the one that the card shows."""
    shown = latest.result.shown.answer_fingerprint
    result = replace(latest.result, attempts=(latest.result.shown,))
    return next(answers_of_result(result, latest.prompt), None) if shown else None


class Board:
    def __init__(self) -> None:
        self.texts = Texts()
        self.serial = 0  # rises with each change; an entry has the serial of its last
        self._drawn: dict[str, _Entry] = {}
        self._order_serial = 0

    def update(
        self,
        rows: Rows,
        latest: Mapping[str, LatestResult],
        live: Mapping[str, CaseResult],
        today: Prompt,
    ) -> None:
        """`live` has what a run under way has finished."""
        serial, drawn = self.serial + 1, {}
        for case_id, row in reversed(rows.by_id.items()):  # which runs from the last row
            is_live = case_id in live
            shown = LatestResult(live[case_id], today, True) if is_live else latest.get(case_id)
            is_current = shown and shown.is_current
            source = (row.case, is_live, shown, None if is_current else (row.pasted, today))
            old = self._drawn.get(case_id)
            if old is None or old.source != source:
                item = verdict_item(shown) if shown and is_current and not is_live else None
                card = self._card(row, shown, today)
                entry = {"card": card, "key": item and item.key, "live": is_live}
                entry["unanswered"] = bool(shown and is_current and not shown.result.shown.answer)
                old, self.serial = _Entry(source, serial, entry), serial
            drawn[case_id] = old
        if list(drawn) != list(self._drawn):
            self._order_serial = self.serial = serial
        self._drawn = drawn

    def since(self, serial: int, texts: int) -> dict[str, object]:
        return {
            "serial": self.serial,
            "order": list(self._drawn) if self._order_serial > serial else None,
            "entries": [each.data for each in self._drawn.values() if each.serial > serial],
            "texts": list(islice(self.texts, texts, None)),
        }

    def _card(self, row: Row, latest: LatestResult | None, today: Prompt) -> CaseCard:
        case = row.case
        if latest and latest.is_current:
            result = latest.result
            card = result_card(result, [result.earlier], latest.prompt, self.texts)
            return replace(card, id=case.id, tags=case.tags, manual_note=case.manual_note)
        attempt = Attempt(shown_answer(row, latest), Result.REVIEW, "")
        card = case_card(case, today, [unchecked_card(case, attempt)], self.texts)
        data = case.input or " · ".join(filter(None, case.variables.values()))
        return replace(card, reason=shorten(data, 120), change="EDITED" if latest else "")
