"""Edits that are not in the sheet yet, and prompts that were replaced before any run kept them.

They are in a file beside the store, so that they outlast Excel's hold on the sheet, and a restart.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from csv_evals.errors import UserError, explain_os_error
from csv_evals.improve.sheet_edits import Cells
from csv_evals.language import tr
from csv_evals.records import Record
from csv_evals.results.rows import Rows
from csv_evals.results.suite import Suite
from csv_evals.sheets.files import FileLocked, write_atomically
from csv_evals.web.edits import (
    NEW_CASE,
    PROMPT,
    Conflict,
    Edit,
    is_shared,
    undone_cells,
    write_edit,
)

PROMPTS_KEPT = 30


class PendingEdit(Record, frozen=True):
    id: str
    edit: Edit
    problem: str = ""  # why the sheet could not be written
    theirs: Cells | None = None  # as in `Conflict`; a person must choose
    undone: bool = False  # it was written, and the sheet has since been saved without it


class EarlierPrompt(Record, frozen=True):
    text: str
    time: datetime


class OutboxState(msgspec.Struct):
    waiting: list[PendingEdit] = []
    prompts: list[EarlierPrompt] = []  # the newest first

    def keep_prompt(self, text: str) -> None:
        if text := text.strip():
            others = [each for each in self.prompts if each.text != text]
            self.prompts = [EarlierPrompt(text, datetime.now(UTC)), *others][:PROMPTS_KEPT]


class Outbox:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_prompt: str | None = None  # as the page last sent it
        self._written: list[Edit] = []  # to cases, since the start
        self._written_prompt = ""

    def read(self) -> OutboxState:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=OutboxState)
        except FileNotFoundError:
            return OutboxState()
        except msgspec.DecodeError:
            fix = tr("Copy any text that you need from it, and delete it.")
            raise UserError(tr("is damaged."), fix, str(self.path)) from None

    def add(self, edit: Edit, keep_replaced: bool = False) -> None:
        """A prompt is kept when the page starts to change it, not after every few letters."""
        with self._changing() as state:
            if edit.row is None:
                before = edit.before.get(PROMPT, "").strip()
                if keep_replaced or before != self._last_prompt:
                    state.keep_prompt(before)
                self._last_prompt = edit.after[PROMPT].strip()
            for index, old in enumerate(state.waiting):
                if old.edit.row == edit.row != NEW_CASE and old.edit.after == edit.before:
                    state.waiting[index] = replace(old, edit=replace(edit, before=old.edit.before))
                    return
            state.waiting.append(PendingEdit(secrets.token_hex(6), edit))

    def write(self, suite: Suite) -> None:
        """Write all that can be written, in the order in which it was typed."""
        if self.read().waiting:
            with self._changing() as state:
                left = (self._try(suite, each) for each in state.waiting)
                state.waiting = list(filter(None, left))

    def notice_overwrites(self, rows: Rows, prompt: str) -> None:
        """Some editors hold no lock, and save an older copy over what the page has written."""
        found = [(edit, undone_cells(rows, edit)) for edit in self._written]
        undone = [(edit, theirs) for edit, theirs in found if theirs is not None]
        lost_prompt = self._written_prompt if self._written_prompt != prompt else ""
        if not (undone or lost_prompt):
            return
        with self._changing() as state:
            state.keep_prompt(lost_prompt)
            for edit, theirs in undone:
                state.waiting.append(
                    PendingEdit(secrets.token_hex(6), edit, "", theirs, undone=True)
                )
        self._written = [edit for edit, theirs in found if theirs is None]
        self._written_prompt = "" if lost_prompt else self._written_prompt

    def settle(self, waiting_id: str, keep_mine: bool) -> None:
        """Choose a side of a conflict, or give up an edit. A prompt that loses is still kept."""
        with self._changing() as state:
            for index, each in enumerate(state.waiting):
                if each.id != waiting_id:
                    continue
                loser = (each.theirs or {}) if keep_mine else each.edit.after
                if each.edit.row is None:
                    state.keep_prompt(loser.get(PROMPT, ""))
                if keep_mine:
                    state.waiting[index] = PendingEdit(each.id, _overwriting_edit(each))
                else:
                    del state.waiting[index]
                return

    def _try(self, suite: Suite, waiting: PendingEdit) -> PendingEdit | None:
        """None once it is written."""
        if waiting.undone:
            return waiting
        try:
            write_edit(suite, waiting.edit)
        except Conflict as conflict:
            return replace(waiting, problem="", theirs=conflict.theirs)
        except FileLocked:
            held = tr(
                "{sheet} is open in another program. Save it there, and close it.",
                sheet=suite.sheet.name,
            )
            return replace(waiting, problem=held, theirs=None)
        except (OSError, UserError) as error:
            problem = explain_os_error(error) if isinstance(error, OSError) else error
            return replace(waiting, problem=str(problem), theirs=None)
        self._remember(waiting.edit)
        return None

    def _remember(self, edit: Edit) -> None:
        """A chain of edits counts as one, or the later would seem to undo the earlier."""
        if edit.row is None:
            self._written_prompt = edit.after[PROMPT].strip()
            return
        is_removal = edit.removes
        for old in list(self._written):
            follows = edit.row != NEW_CASE and old.after.items() <= edit.before.items()
            if follows or old.row == edit.row != NEW_CASE:
                self._written.remove(old)
                edit = replace(old, after=edit.after) if follows else edit
        if not is_removal:
            self._written.append(edit)

    @contextmanager
    def _changing(self) -> Iterator[OutboxState]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # A launcher that is double-clicked twice starts two servers.
        with FileLock(self.path.with_suffix(".lock")):
            state = self.read()
            before = msgspec.json.encode(state)
            yield state
            if (after := msgspec.json.encode(state)) != before:
                write_atomically(self.path, after)


def _overwriting_edit(waiting: PendingEdit) -> Edit:
    edit = waiting.edit
    if waiting.theirs == {} and edit.row is not None:  # the row is gone, so it is added again
        return Edit({}, edit.after, edit.row[0] if is_shared(edit.row) else NEW_CASE)
    return replace(edit, before=edit.before | (waiting.theirs or {}))
