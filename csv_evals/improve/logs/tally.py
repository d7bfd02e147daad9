"""What became of a log's records: how many were sampled, how many were skipped, and why."""

from collections.abc import Iterable
from enum import StrEnum, auto

import msgspec

from csv_evals.display import listed, shorten

Place = tuple[str, int]  # a log, and a line or row of it


class Reason(StrEnum):
    """Why a record was skipped."""

    BROKEN = auto()
    CUT_JSON = auto()
    NO_QUESTION = auto()
    UNKNOWN_INPUT = auto()
    UNKNOWN_OUTPUT = auto()
    UNKNOWN_MESSAGE = auto()
    UNKNOWN_SPEAKER = auto()
    NO_CONVERSATION = auto()
    NO_CONTENT = auto()


class NotUnderstood(Exception):
    """`names` are the fields or speakers that were met, to help a person name the right one."""

    def __init__(self, reason: Reason, names: Iterable[str] = ()) -> None:
        self.reason, self.names = reason, names


class Skipped(msgspec.Struct):
    count: int
    first: str  # its place
    names: str

    def explain(self, reason: Reason) -> str:
        return EXPLANATIONS[reason].format(count=self.count, first=self.first, names=self.names)


EXPLANATIONS = {
    Reason.BROKEN: "Broken lines skipped: {count:,}. The first: {first}.",
    Reason.CUT_JSON: "Skipped, as their messages are cut short or are not valid JSON: {count:,}."
    " The first: {first}.",
    Reason.NO_QUESTION: "Skipped, as they hold no question: {count:,}. The first: {first}.",
    Reason.UNKNOWN_INPUT: "Skipped, as their input is JSON with no question or messages in it:"
    " {count:,}. The first ({first}) has: {names}. Name the question with --field"
    " input=FIELD.NAME, or take the JSON whole with --field input=FIELD.",
    Reason.UNKNOWN_OUTPUT: "Skipped, as no answer was found in their output: {count:,}. The first"
    " ({first}) has: {names}. Name the answer with --field output=FIELD.NAME, or take the"
    " JSON whole with --field output=FIELD.",
    Reason.UNKNOWN_MESSAGE: "Skipped, as they have a message or content of an unknown kind:"
    " {count:,}. The first: {first}.",
    Reason.UNKNOWN_SPEAKER: "Skipped, as no speaker is known to be the user: {count:,}. The first"
    " ({first}) has: {names}. Name a column that says user or assistant with --field role=NAME.",
    Reason.NO_CONVERSATION: "Messages skipped, as no column is known to name their conversation:"
    " {count:,}. The first ({first}) has: {names}. Name it with --field conversation=NAME.",
    Reason.NO_CONTENT: "Traces skipped, as the text of their messages was not recorded: {count:,}."
    " The first: {first}. Turn on content capture in the application's tracing.",
}


class Sample(msgspec.Struct):
    """What was read and, once the sheet is made, what was written."""

    out: str = ""
    rows: int = 0
    conversations: int = 0  # that it was drawn from
    broken: int = 0  # all in `skipped`
    first_broken: str = ""
    skipped: dict[Reason, Skipped] = {}
    inner_steps: int = 0  # of traces, which give one conversation each
    outside_window: int = 0
    undated: int = 0
    unanswered: int = 0
    cut_off: int = 0
    masked: dict[str, int] = {}  # distinct values, by kind
    fields: tuple[str, ...] = ()  # of the first record, to help name them

    def skip(self, place: Place, problem: NotUnderstood) -> None:
        if problem.reason not in self.skipped:
            first = "{}, line {:,}".format(*place)
            names = listed(shorten(name, 30) for name in problem.names)
            self.skipped[problem.reason] = Skipped(0, first, names or "a list")
            self.first_broken = self.first_broken or first
        self.skipped[problem.reason].count += 1
        self.broken += 1
