"""The language that a sheet is written in."""

import re

from csv_evals.language import Language
from csv_evals.sheets import Table
from csv_evals.suite.criteria import criteria_columns

RUSSIAN = re.compile("[а-яёА-ЯЁ]")
ENGLISH = re.compile("[a-z]{3}")  # a ticker or a number belongs to no language


def language_of(table: Table) -> Language:
    """Russian if a header that we know is, or most of the criteria and the other headers are."""
    criteria = [column for _, column in criteria_columns(table, ())]
    if any(RUSSIAN.search(table.header[column]) for column in (*table.columns.values(), *criteria)):
        return "ru"
    cells = {table.at(row, column) for column in criteria for row in table.rows()}
    russian = set(filter(RUSSIAN.search, (*cells, *table.header)))
    lead = len(russian) - sum(1 for cell in cells - russian if ENGLISH.search(cell))
    if russian and lead == 0:  # the inputs and answers break a tie
        texts = (table.cell(row, "input") + table.cell(row, "output") for row in table.rows())
        lead = sum(1 if RUSSIAN.search(text) else -1 for text in texts)
    return "ru" if lead > 0 else "en"
