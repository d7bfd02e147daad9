"""What the rules make of one number, date or time of an answer."""

from enum import IntEnum, auto

from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.text import Span
from csv_evals.records import Record


class Status(IntEnum):
    SUPPORTED = auto()
    UNCHECKED = auto()  # a small count, or words such as "doubled", that no rule has ruled out
    LIKELY = auto()  # a sum gives it, but it is short enough to come up by luck
    UNPLACED = auto()  # in the input, but nothing says whose it is
    SUSPECT = auto()  # in the input, and it seems to be another's
    CONTRADICTED = auto()
    INVENTED = auto()
    UNEXPLAINED = auto()
    FROM_PROMPT = auto()  # a price that only the prompt has, perhaps as an example


MET = (Status.SUPPORTED, Status.LIKELY)
IN_DOUBT = (Status.SUSPECT, Status.UNEXPLAINED)
WRONG = (Status.CONTRADICTED, Status.INVENTED)


class Objection(Record, frozen=True):
    """Why a claim cannot mean a fact that has its value."""

    reason: str
    is_sure: bool = True
    is_misplaced: bool = False  # the value is right for another owner, field or moment
    right: Figure | None = None  # the fact that the claim seems to name


class Ruling(Record, frozen=True):
    span: Span
    status: Status
    reason: str = ""  # why it is contradicted or suspect
    working: str = ""  # if it is computed
    is_certain: bool = True  # else a judge is asked about it, whether it is met or fails
    is_given: bool = False  # the input has it, or gives it somehow, so it needs no formula
