"""A case's result, as the text of the runner's cells."""

import sys
from collections.abc import Iterable
from functools import cache
from typing import get_args

from csv_evals.display import shorten
from csv_evals.language import Language, current_language, tr
from csv_evals.records import CaseResult, Column, Outcome, Result
from csv_evals.sheets.columns import version_column
from csv_evals.suite.prompts import EMPTY

SIGNS = {Result.PASS: "✓", Result.FAIL: "✗", Result.REVIEW: "?", Result.ERROR: "!"}


def result_cells(result: CaseResult, rival: CaseResult | None = None) -> dict[str, str]:
    """`rival` is the same case under the first of several versions."""
    shown, case = result.shown, result.case
    checks = _check_lines(shown.outcomes)
    if result.asked and not (
        case.input.strip() or case.attachment or case.files or case.variables or case.tool_history
    ):
        checks.append(
            tr('The input is empty; an empty message goes to a model as "{text}".', text=EMPTY)
        )
    judged = [outcome for outcome in shown.outcomes if outcome.judged or outcome.column == "judge"]
    score = shown.judge_score if judged else None
    return {
        "result": str(shown.result),
        "reason": result.reason,
        "checks": sys.intern("\n".join(checks)),  # saves memory, as many rows are equal
        "judge_result": str(shown.judge_result or "") if judged else "",
        "judge_reason": "\n".join(map(_judge_line, judged)),
        "judge_score": "" if score is None else f"{round(score, 2):g}",
        "vs_baseline": result.vs_baseline,
        "baseline_output": rival.shown.output if rival else earlier_answer(result),
        "baseline_result": str(rival.result) if rival else "",
        "baseline_reason": rival.reason if rival else "",
    }


def earlier_answer(result: CaseResult) -> str:
    """The answer that a case regressed or was fixed from, if the text is known."""
    answer = result.earlier.shown.answer if result.earlier else None
    return answer.text if answer and not answer.whole else ""


def version_cells(version: str, result: CaseResult) -> dict[str, str]:
    """For a version between the first and the last, which have the usual columns."""
    reason = f"{result.vs_baseline}: {result.reason}" if result.vs_baseline else result.reason
    cells = {"result": str(result.result), "reason": reason, "output": result.shown.output}
    return {version_column(name, version): text for name, text in cells.items()}


def repeat_cells(result: CaseResult, version: str = "") -> dict[str, str]:
    """The answers of the other attempts, where they differ from the one that is shown."""
    known = (each for each in result.attempts if each.answer and not each.answer.whole)
    answers = {each.answer_fingerprint: each.output for each in known}
    others = [
        text for key, text in answers.items() if key not in ("", result.shown.answer_fingerprint)
    ]
    label = f"{version}, repeat" if version else "repeat"
    return {version_column("output", f"{label} {n}"): text for n, text in enumerate(others, 2)}


def _check_lines(outcomes: Iterable[Outcome]) -> list[str]:
    labels, lines = _column_labels(current_language()), []
    for outcome in outcomes:
        if outcome.column == "judge":
            continue
        criterion, evidence = outcome.criterion, outcome.evidence
        if outcome.column == "expected":
            criterion = shorten(criterion, 100)
        if outcome.judged:
            evidence = tr("the judge decided. {evidence}", evidence=evidence)
        label = labels[outcome.column]
        line = f"{SIGNS[outcome.result]} {label} {criterion} [{outcome.reading}]: {evidence}"
        is_tidy = line.isprintable() and "  " not in line
        lines.append(line.rstrip() if is_tidy else " ".join(line.split()))
    return lines


@cache
def _column_labels(language: Language) -> dict[Column, str]:
    """What a line of `checks` calls each column."""
    wanted = dict.fromkeys(get_args(Column), tr("must have"))
    return wanted | {"must_not_have": tr("must not have"), "expected": tr("expected")}


def _judge_line(outcome: Outcome) -> str:
    if not outcome.judged:
        return f"{SIGNS[outcome.result]} {outcome.criterion}: {tr('not judged')}"
    ban = tr("must not have") + " " if outcome.column == "must_not_have" else ""
    why = f": {outcome.evidence}" if outcome.evidence else ""
    return f"{SIGNS[outcome.result]} {ban}{outcome.criterion}{why}"
