"""What the page of one sheet is told, and what it may ask for."""

from collections.abc import Iterator
from pathlib import Path

from csv_evals.checks.placeholders import PLACEHOLDER
from csv_evals.engine.chat import CHAT
from csv_evals.engine.chat_files import ChatFiles
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Prompt, Record, fingerprint
from csv_evals.reports import Report, figures
from csv_evals.reports.html import overview, render_html
from csv_evals.reports.html.overview import Data
from csv_evals.reports.html.page import render_page
from csv_evals.results.rows import Rows
from csv_evals.run.check import check
from csv_evals.run.past import trend
from csv_evals.sheets.columns import CRITERIA, normalise
from csv_evals.suite.cases import INPUTS
from csv_evals.suite.criteria import check_grounding_input
from csv_evals.web import choices
from csv_evals.web.board import shown_answer
from csv_evals.web.edits import (
    Edit,
    cells_of,
    changed_cells,
    columns_of,
    criteria_fields,
    is_shared,
    prompt_file,
    prompt_lock,
    row_numbers,
)
from csv_evals.web.open_strings import open_strings
from csv_evals.web.outbox import PendingEdit
from csv_evals.web.preview import preview_draft
from csv_evals.web.review import Change, KnownVersions, review_state
from csv_evals.web.workspace import Workspace

LONGEST_WAIT = 1.0  # seconds, for news of a run
PROMPTS_LISTED = 20
PROBLEMS_SHOWN = 10


class KnownState(Record, frozen=True):
    """How much of the state a page already has."""

    epoch: str = ""
    setup: str = ""
    serial: int = 0
    texts: int = 0
    step: int | None = None  # of a run; the reply waits for the next one


class FormRequest(Record, frozen=True):
    row: str
    criterion: str = ""  # if this is one of those for every case, their row is given instead


class Draft(Record, frozen=True):
    edit: Edit
    about: str = ""  # the case from which the form was opened
    keep_replaced: bool = False


class Resolution(Record, frozen=True):
    id: str
    keep_mine: bool


class TypedKey(Record, frozen=True):
    name: str
    value: str


class Reply(Record, frozen=True):
    text: str


def render(workspace: Workspace) -> str:
    strings, name = open_strings(), workspace.files.suite.sheet.name
    data = {
        "state": state(workspace, KnownState()),
        "verdicts": verdicts(workspace, KnownVersions()),
    }
    entry = Path(__file__).with_name("open.js")
    return render_page(entry, name, data, strings, str(strings["page_needs_script"]))


def report(workspace: Workspace) -> str:
    workspace.refresh()
    if not workspace.report:
        raise UserError(tr("There is no run to report yet."))
    suite = workspace.files.suite
    return render_html(workspace.report, trend(suite.name, suite.store_path))


def state(workspace: Workspace, seen: KnownState) -> Data:
    if seen.epoch != workspace.epoch:
        seen = KnownState()
    if workspace.job and seen.step is not None:
        workspace.job.wait_for_news(seen.step, LONGEST_WAIT)
    with workspace.lock:
        # Asked first, so that a run which is said to have ended has its results in the cards.
        job = workspace.job.state() if workspace.job else None
        workspace.refresh()
        setup = _setup(workspace)
        version = fingerprint(setup)
        return {
            "epoch": workspace.epoch,
            "language": workspace.language,
            "job": job,
            "problem": workspace.problem,
            "setup": None if version == seen.setup else setup | {"version": version},
            "cases": workspace.board.since(seen.serial, seen.texts),
        }


def _setup(workspace: Workspace) -> Data:
    suite, rows, prompt, outbox = workspace.files
    choice, path = choices.choice_in(suite.settings), prompt_file(suite)
    known = [name for past in workspace.past for name in (past.run.model, past.run.judge)]
    models = [name for name in dict.fromkeys(known) if choices.provider_model(name, suite.settings)]
    local, lock = choices.choice_in(workspace.local), prompt_lock(suite)
    unsent = [] if lock else _unsent_columns(rows)
    return {
        "sheet": Path(suite.sheet.name).name if suite.source else suite.sheet.name,
        "tab": rows.table.tab,
        "tabs": suite.sheet.case_tabs(),
        "changes": workspace.version,
        "prompt": prompt.text,
        "prompt_home": path.name if path else "",
        "prompt_lock": lock,
        "earlier": list(_earlier_prompts(workspace))[:PROMPTS_LISTED],
        "choice": choice,
        "options": {
            "model": _distinct(local.model, choice.model, *models, *choices.SUGGESTED),
            "judge": _distinct(CHAT, local.judge, choice.judge, *models, *choices.SUGGESTED),
        },
        "keys": choices.keys_of(suite.settings),
        "waiting": [_waiting(each) for each in outbox.waiting],
        "run_waits": workspace.run_waits,
        "unsent_columns": unsent,
        "needs_column": bool(unsent) and _needs_input(rows, choice),
        "questions": ChatFiles(suite.source).questions() if choice.judge == CHAT else [],
        "run": _run(workspace.report, prompt) if workspace.report else None,
    }


def _needs_input(rows: Rows, choice: choices.Choice) -> bool:
    """Pasted answers need one only for a check such as `invented price`."""
    if choice.model or "output" not in rows.table.columns:
        return not rows.used
    return bool(check_grounding_input(rows.table, (row.case for row in rows.all), rows.used))


def _unsent_columns(rows: Rows) -> list[Data]:
    """With no input column, the person's own reach the model only if the prompt names them."""
    table = rows.table
    if table.columns.keys() & INPUTS:
        return []
    taken = {*rows.used, *criteria_fields(rows)}
    headers = {n: table.header[at].strip() for n, at in table.own_columns.items() if n not in taken}
    return [
        {"header": header, "placeholder": _placeholder(name, header)}
        for name, header in headers.items()
    ]


def _placeholder(name: str, header: str) -> str:
    as_typed = f"{{{{{header}}}}}"
    is_usable = PLACEHOLDER.fullmatch(as_typed) and normalise(header) == name
    return as_typed if is_usable else f"{{{{{name}}}}}"


def _distinct(*names: str) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def _earlier_prompts(workspace: Workspace) -> Iterator[Data]:
    """The newest first. One that was run says how it did."""
    today = workspace.files.prompt.text
    found: list[tuple[float, str, Data]] = [
        (each.run.started.timestamp(), each.run.prompt.text, {"counts": each.summary.counts})
        for each in workspace.past
        if not each.run.stopped
    ]
    ran = {text for _, text, _ in found}
    kept = workspace.files.outbox.prompts
    found += [(each.time.timestamp(), each.text, {}) for each in kept if each.text not in ran]
    listed = {"", today}
    for time, text, facts in sorted(found, key=lambda each: -each[0]):
        if text not in listed:
            listed.add(text)
            yield {"text": text, "time": time * 1000, **facts}


def _waiting(waiting: PendingEdit) -> Data:
    edit = waiting.edit
    return {
        "id": waiting.id,
        "row": edit.row,
        "mine": changed_cells(edit),
        "removes": edit.removes,
        "theirs": waiting.theirs,
        "problem": waiting.problem,
    }


def _run(last: Report, today: Prompt) -> Data:
    run, comparison = last.run, last.comparison
    in_doubt = comparison and (comparison.undecided or comparison.unknown)
    earlier = run.baseline.run.prompt if run.baseline else run.prompt
    is_elsewhere = last.write_failed or Path(last.saved_to).name != Path(run.results_at).name
    return {
        "id": run.id,
        "started": run.started,
        "model": run.model,
        "cost": figures.dollars(last.cost_usd) if last.cost_usd else "",
        "stopped": last.stopped,
        "interrupted": last.verdict == "INTERRUPTED",
        "unbroken": bool(comparison and not (last.regressed_ids or in_doubt)),
        "versions": len(last.versions),
        "outdated": today.text != run.prompt.text and any(each.asked for each in run.results),
        "earlier_prompt": earlier.text if earlier.text != today.text else "",
        "prompt_changes": overview.prompt_changes(earlier, run.prompt),
        "gates": overview.gates(last) if run.gates else [],
        "saved_to": last.saved_to,
        "notes": list(filter(None, (*last.notices, *last.caveats))),
        "notes_matter": bool(is_elsewhere and any(last.notices)),
    }


def estimate(workspace: Workspace, _: Record) -> Data:
    checkup = check(workspace.place, **workspace.flags)
    asked = [each for each in checkup.calls if each.role != "judge"]
    return {
        "problems": list(map(str, checkup.problems[:PROBLEMS_SHOWN])),
        "notes": checkup.notes,
        "cost": checkup.cost,
        "dollars": figures.dollars(checkup.cost),
        "new": sum(each.calls for each in asked),
        "reused": sum(each.reused for each in asked),
    }


def form(workspace: Workspace, wanted: FormRequest) -> Data:
    """A row's fields in the order in which they are shown."""
    rows, row = workspace.files.rows, wanted.row
    kinds = criteria_fields(rows)

    def holds_criterion(name: str) -> bool:
        return any(wanted.criterion in cells_of(rows, name)[field] for field in kinds)

    if wanted.criterion:
        row = next(filter(holds_criterion, (row, *filter(is_shared, row_numbers(rows)))), row)
    cells, columns = cells_of(rows, row), columns_of(rows.table)
    if is_shared(row):
        kinds = {name: kind for name, kind in kinds.items() if kind != "expected"}
        names, main = list(kinds), list(kinds)
    else:
        asked = [name for name in ("input", *rows.used) if name in cells]
        there = [name for name in kinds if name in (*columns, *CRITERIA)]
        main = ["case_id", *asked, "output", *there]
        names = list(dict.fromkeys((*main, *cells)))
    fields = [
        {
            "name": name,
            "header": rows.table.header[columns[name]].strip() if name in columns else name,
            "criteria": name in kinds,
            "folded": name not in main,
        }
        for name in names
    ]
    return {"row": row, "fields": fields, "cells": {name: cells[name] for name in names}}


def reading(workspace: Workspace, draft: Draft) -> Data:
    suite, rows, *_ = workspace.files
    if draft.edit.row is None:
        raise UserError(tr("The case is empty."))
    about = rows.by_id.get(draft.about)
    answer = shown_answer(about, workspace.latest.get(draft.about)) if about else None
    return preview_draft(suite, rows, draft.edit, about, answer)


def edit(workspace: Workspace, draft: Draft) -> None:
    workspace.edit(draft.edit, draft.keep_replaced)


def settle(workspace: Workspace, resolution: Resolution) -> None:
    workspace.settle(resolution.id, resolution.keep_mine)


def key(workspace: Workspace, typed: TypedKey) -> None:
    with workspace.lock:
        workspace.refresh()
        suite = workspace.files.suite
        folder = suite.source.parent if suite.source else Path()
        choices.save_key(folder, typed.name, typed.value, suite.settings)


def reply(workspace: Workspace, reply: Reply) -> Data:
    """Take a chat's verdicts, and run again if that asks the model nothing."""
    answered = ChatFiles(workspace.files.suite.source).add_reply(reply.text)
    if not answered:
        fix = tr("Copy the chat's whole reply, and paste it again.")
        raise UserError(tr("This text answers none of the questions."), fix)
    is_free = not estimate(workspace, Record())["new"]
    if is_free:
        workspace.run()
    return {"answered": answered, "running": is_free}


def verdicts(workspace: Workspace, known: KnownVersions) -> Data:
    return review_state(workspace.session, known) if workspace.session else {}


def give(workspace: Workspace, change: Change) -> None:
    if workspace.session is None:
        raise UserError(tr("This answer is no longer in the queue."))
    workspace.session.give(change.key, change.verdict, change.note, change.continues)
