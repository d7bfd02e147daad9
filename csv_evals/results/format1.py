"""Results files of format 1. This is the only code that reads text that was written for people."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from csv_evals.checks import read_criteria
from csv_evals.errors import UserError
from csv_evals.records import (
    PASTED,
    Answer,
    Attempt,
    Baseline,
    Case,
    CaseResult,
    Change,
    Column,
    Outcome,
    Prompt,
    Record,
    Result,
    Review,
    Run,
    text_fingerprint,
)
from csv_evals.results import format
from csv_evals.results.format import LOST, RunInfo, cell_hash, pack_run
from csv_evals.results.packing import pack_unsealed
from csv_evals.sheets import Table

LINE = re.compile(r'(?:(.+?) · (.+?) · prompt (\w+) · run (\S+) )?(\{"v":1.*\})\s*', re.DOTALL)
RESULTS = {"✓": Result.PASS, "✗": Result.FAIL, "?": Result.REVIEW, "!": Result.ERROR}
CHANGES: dict[str, Change] = {change: change for change in get_args(Change)}
CHECK = re.compile(r"^([✓✗?!]) must (not )?have ([^\r\n]+)", re.MULTILINE)
JUDGED = re.compile(r"^([✓✗?!]) (?:must not have )?([^\r\n]+)", re.MULTILINE)
ATTEMPTS = re.compile(r"(\d{1,3}) of (\d{1,3}) attempts passed; ")
OVERRULED = re.compile(r"; (?:also|this overrules (PASS|FAIL|REVIEW|ERROR):) (.*)", re.DOTALL)
BY_HAND = "PASS was typed into the result cell; a person's verdict goes in human_verdict"

Cell = Callable[[str], str]


class Output(Record, frozen=True):
    answer: str
    cell: str = ""
    asked: str = ""
    run: str = ""
    cut_off: bool = False
    attempts: int = 1
    number: float | None = None  # of an answer that is only that


class Info(Record, frozen=True):
    served: str = ""
    params: dict[str, Any] = {}
    judge: str = ""
    shard: str = ""
    selection: str = ""
    suite: str = ""
    stage: str = ""
    gates: tuple[str, ...] = ()
    case: str = ""
    typed: str = ""
    used: tuple[str, ...] = ()
    output: Output | None = None
    passed_before: bool | None = None
    weights: tuple[float, ...] = ()
    cost: float | None = 0.0
    judge_cost: float | None = 0.0
    review: str = ""  # a hash of the verdict and note that were written
    taken: tuple[str, str, str] | None = None  # the source's review: its hash, case and answer
    seal: str = ""


def read_info(table: Table, row: int, case: Case | None) -> RunInfo | None:
    """Convert a row's record to format 2."""

    def cell(name: str) -> str:
        return table.cell(row, name)

    def hash_of(name: str, text: str) -> str:
        return cell_hash(table.header[table.columns[name]], text) if cell(name) else ""

    if not (line := LINE.fullmatch(cell("run_info"))):
        return None
    try:
        old = msgspec.json.decode(line[5], type=Info)
    except msgspec.DecodeError:
        return None
    date, model, prompt, run_id = (part or "" for part in line.groups()[:4])
    score = cell("judge_score") if re.fullmatch(r"[\d.,]+", cell("judge_score")) else ""
    info = RunInfo(2, hashes=old.seal + (score and hash_of("judge_score", score)))
    if not (run_id and case):
        return info
    is_ours = hash_of("result", cell("result").upper()) in info.cell_hashes
    result = _result(cell, case, old, is_ours)
    result = replace(result, model=model if result.asked else PASTED, prompt=prompt)
    settings = (old.judge, old.stage, old.shard, old.selection, old.gates, old.suite)
    params, compared = msgspec.json.encode(old.params), old.passed_before is not None
    source_review = None
    if old.taken:
        source_review = _review(cell, case.id, *old.taken)
    return replace(
        info,
        case=old.case,
        output=old.output and _output(cell, old.output, result),
        inputs=old.typed,
        used=old.used,
        review=_review(cell, case.id, old.review, old.case, old.output.answer)
        if old.review and old.output
        else None,
        source_review=source_review,
        run=_run(run_id, date, model, prompt, params, settings, compared),
        result=pack_unsealed(result),
    )


@lru_cache(maxsize=32)
def _run(
    run_id: str,
    date: str,
    model: str,
    prompt: str,
    params: bytes,
    settings: tuple[str, str, str, str, tuple[str, ...], str],
    compared: bool,
) -> str:
    judge, stage, shard, selection, gates, suite = settings
    started = datetime.fromtimestamp(0, UTC)
    with suppress(ValueError):
        started = datetime.strptime(date, "%Y-%m-%d %H:%M UTC").replace(tzinfo=UTC)
    run = Run(run_id, started, suite, Prompt(recorded=prompt), model, msgspec.json.decode(params))
    run = replace(run, judge=judge, stage=stage, shard=shard, selection=selection, gates=gates)
    baseline = Baseline("cells", replace(run, id="")) if compared else None
    return pack_run(replace(run, baseline=baseline))


def _output(cell: Cell, old: Output, result: CaseResult) -> format.Output:
    output = format.Output(old.answer, old.cell, old.asked)
    with suppress(ValueError):
        if old.number == float(cell("output")):
            output = replace(output, cell=text_fingerprint(cell("output")))
    if old.run and result.result in (Result.ERROR, Result.REVIEW) and not result.shown.outcomes:
        # An earlier run's answer stayed in the cell. Only the store knows its model.
        return replace(output, run=old.run, is_partial=old.cut_off or old.attempts > 1)
    return output


def _review(cell: Cell, case_id: str, written: str, case: str, answer: str) -> Review:
    """The verdict is known only while the cells still match the hash."""
    verdict, note = cell("human_verdict").strip(), cell("human_note")
    if cell_hash(verdict, note) != written:
        return Review(case, answer, LOST, written, case_id=case_id)
    return Review(case, answer, verdict, note.strip() and cell_hash("", note), case_id=case_id)


def _result(cell: Cell, case: Case, old: Info, is_ours: bool) -> CaseResult:
    typed, reason = cell("result").strip().upper(), cell("reason")
    result = Result(typed) if typed in Result.__members__ else Result.REVIEW
    if result is Result.PASS and not is_ours:
        result, reason = Result.REVIEW, BY_HAND
    passes, attempts = int(result is Result.PASS), 1
    if parts := ATTEMPTS.match(reason):
        passes, attempts, reason = int(parts[1]), max(int(parts[2]), 1), reason[parts.end() :]

    answer, asked = None, old.output.asked if old.output else ""
    if old.output:
        cost = None if old.cost is None else old.cost - (old.judge_cost or 0.0)
        answer = Answer(cut_off=old.output.cut_off, pasted=not asked, model=old.served, cost=cost)
        answer = replace(answer, whole=old.output.answer)
    judge_calls = (Answer(cost=old.judge_cost),) if old.judge_cost != 0 else ()
    outcomes = _outcomes(cell, case, old)
    shown = Attempt(answer, result, reason, outcomes, judge_calls)
    if reason.startswith(("a person passed it", "a person failed it")):
        overruled = OVERRULED.search(reason)
        machine = (Result(overruled[1] or result), overruled[2]) if overruled else (result, "")
        shown = Attempt(answer, *machine, outcomes, judge_calls, result, reason)
    # Of the attempts that the sheet does not show, only the results are known.
    failing = Attempt(None, result, reason, outcomes)
    hidden = [failing] * (attempts - passes - 1) + [Attempt(None, Result.PASS, "")] * passes
    change = CHANGES.get(cell("vs_baseline").strip(), "")
    return CaseResult(case, (shown, *hidden[: attempts - 1]), asked, change, old.passed_before)


def _outcomes(cell: Cell, case: Case, old: Info) -> tuple[Outcome, ...]:
    """The reverse of the `checks` and `judge_reason` cells."""
    outcomes, asked = [], {}
    for sign, banned, text in CHECK.findall(cell("checks")):
        criterion, rest = _split(case, text, " [")
        reading, _, evidence = rest.partition("]: ")
        column: Column = "must_not_have" if banned else "must_have"
        # The words that broke a ban were quoted at the end of its evidence.
        quotes = tuple(re.findall(r'"([^"…]+)"$', evidence)) if banned and sign == "✗" else ()
        outcome = Outcome(criterion, column, reading, RESULTS[sign], evidence, quotes)
        if evidence.startswith("the judge decided."):
            asked[criterion] = outcome
        else:
            outcomes.append(outcome)
    # `judge_reason` has a line for every judged criterion, those in `checks` included.
    weights, judged = iter(old.weights), bool(cell("judge_result").strip())
    for sign, text in JUDGED.findall(cell("judge_reason")):
        criterion, why = _split(case, text, ": ")
        outcome = asked.pop(criterion, Outcome(criterion, "judge", "", RESULTS[sign], why))
        outcomes.append(replace(outcome, evidence=why, judged=judged, weight=next(weights, 1.0)))
    return tuple(outcomes)


def _split(case: Case, line: str, separator: str) -> tuple[str, str]:
    """A criterion, which may itself hold the separator, and the rest of its line."""
    criterion = line.partition(separator)[0]
    with suppress(UserError):  # the criteria may have been edited since the run
        known = (each.text for cell in case.criteria for each in read_criteria(*cell))
        fitting = [name for name in known if (line + separator).startswith(name + separator)]
        criterion = max([criterion, *fitting], key=len)
    return criterion, line[len(criterion + separator) :]
