"""Draft cases. Each is marked, and counts in no figure until a person clears the mark."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import zip_longest
from random import Random
from typing import Any

from csv_evals.display import shorten
from csv_evals.history.gates import Rate
from csv_evals.improve.case_index import CaseIndex
from csv_evals.improve.grouping import OTHER, assign, name_groups
from csv_evals.improve.sheet_edits import Cells, promptfoo_columns
from csv_evals.improve.task_model import TEXT, TaskModel, one_line
from csv_evals.improve.variants import noisy_inputs
from csv_evals.records import Case, Message, Record, fingerprint
from csv_evals.results.rows import Rows
from csv_evals.results.version_columns import pasted_versions
from csv_evals.sheets.columns import CRITERIA, is_context
from csv_evals.suite.messages import history_cell

DRAFT_MARK = "machine-made"
NOISY = "noisy"
COPIED = ("history", "attachment", *CRITERIA, "promptfoo", "manual_note")
DRAFTS_A_TOPIC = 2
Columns = Collection[str]  # those that the suite's prompt or criteria use


class Complaint(Record, frozen=True):
    case: Case
    answer: str
    feedback: str  # the note, the comment or the rating
    in_suite: bool
    attachment: str  # the cell, where the suite's folder has that file


class Drift(Record, frozen=True, omit_defaults=False):
    rate: Rate  # of the real questions that the suite does not cover
    topics: dict[str, int]  # of the uncovered ones, the largest first


def question_key(case: Case) -> str:
    """The same for cases that ask the same, whatever their spacing and letter case."""
    said = [turn.content for turn in _turns_without_system(case)] + [case.input]
    return fingerprint([" ".join(text.casefold().split()) for text in said], length=8)


def _turns_without_system(case: Case) -> list[Message]:
    """A logged system prompt would hide the one that the suite is there to test."""
    return [turn for turn in case.history if turn.role != "system"]


def _draft(kind: str, case: Case, text: str, judge: str, origin: str, used: Columns) -> Cells:
    return {
        "case_id": f"{kind}-{question_key(case)}",
        "history": history_cell(_turns_without_system(case)),
        "input": text,
        **{name: cell for name, cell in case.variables.items() if name in used or is_context(name)},
        "judge": judge,
        "layer": "dynamic",
        "draft": f"{DRAFT_MARK}: {origin}",
    }


def complaint_id(complaint: Complaint) -> str:
    return f"complaint-{question_key(complaint.case)}"


async def from_complaints(
    task_model: TaskModel, complaints: Sequence[Complaint], used: Columns
) -> list[Cells]:
    """A real conversation is kept as it was; a case of the suite gets a sibling."""

    def read(reply: Any) -> tuple[str, str] | None:
        text, judge = reply["input"].strip(), one_line(reply["judge"])
        return (text, judge) if text and judge else None

    async def one(complaint: Complaint) -> Cells | None:
        case = complaint.case
        data = {
            "earlier_turns": [
                f"{t.role}: {shorten(t.content, 1000)}" for t in _turns_without_system(case)[-10:]
            ],
            "question": case.input[:4000],
            "answer": complaint.answer[:4000],
            "said_of_it": complaint.feedback[:2000],
        }
        reply = await task_model.ask("complaint", data, {"input": TEXT, "judge": TEXT}, read)
        if reply is None or (complaint.in_suite and reply[0] == case.input.strip()):
            return None
        text = reply[0] if complaint.in_suite else case.input
        origin = f"from {case.id}, {complaint.feedback}"
        draft = _draft("complaint", case, text, reply[1], shorten(origin, 200), used)
        return draft | ({"attachment": complaint.attachment} if complaint.attachment else {})

    return list(filter(None, await asyncio.gather(*map(one, complaints))))


async def from_gaps(
    task_model: TaskModel, suite: Sequence[Case], logged: Sequence[Case], used: Columns
) -> tuple[list[Cells], Drift | None]:
    """Real questions from each topic that the suite lacks, and how much of the traffic they are."""
    index = CaseIndex(map(_summary_of, suite))
    tested = {question_key(case) for case in suite}

    unseen = [case for case in logged if question_key(case) not in tested]
    states = await task_model.choose(
        "coverage",
        list(map(_summary_of, unseen)),
        ("covered", "new"),
        lambda batch: {"cases": index.nearest(batch)},
    )
    new = [case for case, state in zip(unseen, states, strict=True) if state == "new"]
    summaries = list(map(_summary_of, new))
    lines = (await name_groups(task_model, "topics", summaries) if new else None) or {}
    topics: dict[str, list[Case]] = defaultdict(list)
    names = await assign(task_model, summaries, lines) if lines else [None] * len(new)
    for case, name in zip(new, names, strict=True):
        topics[name or OTHER].append(case)
    ranked = sorted(topics, key=lambda name: (name == OTHER, -len(topics[name]), name))
    by_topic = (
        [
            _draft("gap", case, case.input, lines[name], f'from {case.id}, on "{name}"', used)
            for case in list({question_key(c): c for c in topics[name]}.values())[:DRAFTS_A_TOPIC]
        ]
        for name in ranked
        if name != OTHER
    )
    drafts = [draft for each in zip_longest(*by_topic) for draft in each if draft]
    counts = {name: len(topics[name]) for name in ranked}
    # The share among only those that were sorted would not be the sample's.
    return drafts, None if None in states else Drift(Rate(len(new), len(logged)), counts)


def _summary_of(case: Case) -> str:
    """A last message such as "yes, please" means little without the user's turn before it."""
    text = case.input or " ".join(filter(None, case.variables.values()))
    asked = [t.content for t in case.history if t.role == "user" and not t.content.startswith("[")]
    return " → ".join([*(shorten(each, 150) for each in asked[-1:]), shorten(text, 300)])


def variants(rows: Rows, size: int, seed: int) -> list[Cells]:
    """At most `size`, with the kinds of noise in turn."""
    originals = [
        row
        for row in rows.all
        if row.case.criteria and not row.case.draft and NOISY not in row.case.tags
    ]
    copied = _copied_columns(rows)
    by_kind: dict[str, list[Cells]] = defaultdict(list)
    for row in sorted(originals, key=lambda row: Random(f"{seed} {row.case.id}").random()):
        case = row.case
        for kind, text in noisy_inputs(case, seed).items():
            if len(by_kind[kind]) < size:
                draft = {
                    "case_id": f"{case.id}-{kind}-{fingerprint(text, length=4)}",
                    "input": text,
                    **{name: row.table.at(row.number, at) for name, at in copied.items()},
                    "layer": "dynamic",
                    "tags": ", ".join([*case.tags, NOISY]),
                    "draft": f"{DRAFT_MARK}: {kind}, from {case.id}",
                }
                by_kind[kind].append(draft)
    return [draft for each in zip_longest(*by_kind.values()) for draft in each if draft][:size]


def _copied_columns(rows: Rows) -> dict[str, int]:
    """What a variant shares with its case. Not a pasted answer, which was to another input."""
    table, answers = rows.table, pasted_versions(rows.table, rows.used)
    own = [at for at in table.own_columns.values() if at not in answers]
    copied = {name: table.columns[name] for name in COPIED if name in table.columns}
    return copied | {table.header[at]: at for at in own} | promptfoo_columns(table)
