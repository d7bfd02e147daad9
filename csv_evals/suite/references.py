"""Finding the column of expected answers, and asking about one that may be it."""

from collections.abc import Collection, Sequence

from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Case
from csv_evals.sheets import Table
from csv_evals.sheets.columns import LIKE_LABEL, LIKE_REFERENCE, normalise, reference_rank

# As the header of `output`, these may as well mean the right answer.
ANSWER_HEADERS = ("answer", "ответ")


def reference_column(table: Table, used: Collection[str] = ()) -> int | None:
    """`used` names the columns that reach the model, which never sees a reference."""
    ranked = sorted(
        (rank, column)
        for name, column in table.own_columns.items()
        if name not in used and (rank := reference_rank(table.header[column])) is not None
    )
    columns = [column for _, column in ranked]
    if len(columns) > 1:
        columns = [column for column in columns if table.has_values(column)] or columns
    return columns[0] if columns else None


def has_nothing_to_check(table: Table, cases: Sequence[Case]) -> bool:
    """Not by rule, nor by the judge, nor by a person."""
    by_hand = "human_verdict" in table.columns or any(case.manual_note for case in cases)
    return not (by_hand or any(case.criteria for case in cases))


def unnamed_reference(table: Table, used: Collection[str], asks_a_model: bool) -> UserError | None:
    """An unused column that looks like the expected answers, for a sheet with nothing to check."""
    # Pasted answers cost nothing, and their `category` is more often just that.
    patterns = (LIKE_REFERENCE, LIKE_LABEL) if asks_a_model else (LIKE_REFERENCE,)
    for pattern in patterns:
        for name, column in table.own_columns.items():
            is_ours = name in used or name.startswith("my_")
            if not is_ours and pattern.fullmatch(name) and table.has_values(column):
                what = tr(
                    'there is nothing to check, and the column "{header}" is not used.',
                    header=shorten(table.header[column].strip()),
                )
                fix = tr(
                    "If it holds the right answers, rename it: expected. Or add must_have criteria."
                    " To read the answers yourself, add a human_verdict column."
                )
                return UserError(what, fix, table.address(table.header_row, column))
    return None


def doubtful_answers(table: Table, cases: Sequence[Case]) -> UserError | None:
    """For a run that asks a model, on a sheet in which a person has filled in the output column."""
    header = table.header[table.columns["output"]].strip()
    has_reference = any(column == "expected" for case in cases for column, _ in case.criteria)
    if has_reference or normalise(header) not in ANSWER_HEADERS:
        return None
    what = tr('does the column "{header}" hold the right answers?', header=header)
    fix = tr(
        "If so, rename it: expected. If they are a model's earlier answers, rename it: output."
    )
    return UserError(what, fix, table.address(table.header_row, "output"))
