"""Reading a whole text into figures: its tables, its JSON, and the prose between them."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from csv_evals.checks.grounding.attribution import Topic
from csv_evals.checks.grounding.cells import NAME, UNNAMED, find_cells
from csv_evals.checks.grounding.dates import Moment
from csv_evals.checks.grounding.figures import Figure, Sentence
from csv_evals.checks.grounding.labels import (
    PLANS,
    Label,
    give_unit,
    label_terms,
    read_label,
    read_moment,
)
from csv_evals.checks.grounding.lexicon import NOTHING, field_kind, stem, unit_kind
from csv_evals.checks.grounding.numbers import Number, shifted
from csv_evals.checks.grounding.prose import Prose
from csv_evals.checks.grounding.roles import NO_SENTENCE, plain_figure
from csv_evals.checks.grounding.tables import Cell, Row
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.grounding.vocabulary import Vocabulary
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record

LETTERS = lazy(r"[^\W\d_]")
LONGEST_VALUE = 60  # characters; a longer cell is prose
LONGEST_UNIT = 11
MEASURED = ("quantity", "value", "result", "результат")  # the fields that a `unit` column is for
PRICE = "px"  # what a ticker's column holds, unless a caption says otherwise
TOTALS = ("total", "totals", "итого", "всего")
ABBREVIATION = lazy(r"[A-Z]{3,4}")


class Column(Record, frozen=True):
    """What a cell's labels say of it, apart from its owner and moment."""

    label: Label
    name: str
    sentence: Sentence


class Reader:
    """An input adds its owners, fields and moments to the vocabulary. An answer only uses them."""

    def __init__(self, text: Text, vocabulary: Vocabulary, is_input: bool) -> None:
        self.text, self.vocabulary, self.is_input = text, vocabulary, is_input
        self.prose = Prose(text, vocabulary, is_input)
        self.cells = find_cells(text) if text.numbers else []
        self._owners: dict[tuple[str, ...], frozenset[str]] = {}
        self._row: tuple[Row | None, frozenset[Moment], list[str]] = None, NOTHING, []
        self._transposed = self._find_transposed() if self.cells else set()

    def figures(self) -> list[Figure]:
        numbers, figures = self.text.numbers, []
        if not numbers:
            return []
        if self.is_input and self.cells:
            self._learn()
        at, done, table = 0, 0, None
        for cell in self.cells:
            is_between = at < len(numbers) and numbers[at].start < cell.start
            if (
                is_between
                and cell.row.table == table
                and '"' in self.text.original[done : cell.start]
            ):
                while at < len(numbers) and numbers[at].start < cell.start:  # in a JSON key
                    figures += self._cell(Cell(done, cell.start, NAME, cell.row), [numbers[at]])
                    at += 1
            elif is_between or cell.row.table != table:
                table = cell.row.table
                opening = max(done, min(table, cell.start)) if not is_between else cell.start
                figures += self.prose.read(done, opening)
                while at < len(numbers) and numbers[at].start < cell.start:
                    at += 1
            first = at
            while at < len(numbers) and numbers[at].start < cell.end:
                at += 1
            if at > first:
                figures += self._cell(cell, numbers[first:at])
            done = cell.end
        figures += self.prose.read(done, len(self.text.original))
        self._share_scales(figures)
        return figures

    def _share_scales(self, figures: list[Figure]) -> None:
        """In "118 billion against 115", and under a table's caption, a scale is said once."""
        powers: dict[int, set[int]] = defaultdict(set)
        for figure in figures:
            if power := -2 if figure.unit in ("cent", "bp") else figure.number.power:
                powers[id(figure.sentence)].add(power)
        for figure in filter(_lacks_scale, figures if powers else ()):
            for power in sorted(powers.get(id(figure.sentence), ())):
                figure.readings += shifted(figure.number.readings, power)
        for figure in figures if self.cells and not self.is_input else ():
            if figure.row and _lacks_scale(figure):
                for power in self.text.table_units:
                    figure.readings += shifted(figure.number.readings, power)

    def _find_transposed(self) -> set[int]:
        """The tables whose rows are fields."""
        votes: Counter[int] = Counter()
        for table, names in {(cell.row.table, cell.row.names) for cell in self.cells}:
            if names and names[0].lower() not in PLANS:
                label = read_label(names[0])
                is_ticker = label.is_ticker and bool(
                    names[0].isupper() or label.unit or not label.known
                )
                votes[table] += -2 if is_ticker else 2 if label.known else -1
        return {table for table, vote in votes.items() if vote > 0}

    def _learn(self) -> None:
        vocabulary = self.vocabulary
        for table, names, heading in dict.fromkeys(
            (cell.row.table, cell.row.names, cell.heading) for cell in self.cells if cell.heading
        ):
            who, what = self._split(table, names, heading)
            self._owners_of(who)
            vocabulary.fields |= read_label(what).fields - read_label(what).known
            if ABBREVIATION.fullmatch(what):
                vocabulary.abbreviations.add(what.lower())
        # A table of prices has LAST and OPEN, which the lexicon knows better.
        labels = [read_label(short) for short in vocabulary.abbreviations]
        if sum(bool(label.known) for label in labels) * 2 >= len(labels):
            vocabulary.abbreviations = set()

    def _split(
        self, table: int, names: tuple[str, ...], heading: str
    ) -> tuple[tuple[str, ...], str]:
        """Of a cell's labels, those that say who, and those that say what."""
        label = read_label(heading)
        names_owner = label.is_ticker and (not label.known or len(label.fields) > 1 or not names)
        names_owner &= not (label.unit and not label.fields - label.known)
        if table in self._transposed:
            is_plain = label.fields and not (label.known or label.moment or label.stage)
            if names_owner or (is_plain and heading.lower() not in ("значение", "reading", "data")):
                return (heading,), names[0] if names else ""
            kept = "" if label.known and label.known <= {"value", "price", "level"} else heading
            return (), f"{names[0] if names else ''} {kept}".strip()
        if names_owner and not names and not label.known:
            return (heading,), PRICE
        is_dated = label.moment and label.moment[1] and not label.fields
        if is_dated and names and read_label(names[0]).is_ticker:
            return names, PRICE
        return (() if names and names[0].lower() in TOTALS else names), heading

    def _owners_of(self, names: tuple[str, ...]) -> frozenset[str]:
        if names not in self._owners:
            labels = [read_label(name) for name in names]
            keys = NOTHING.union(*(label.keys for label in labels))
            if not keys:
                found: frozenset[str] = NOTHING
            elif self.is_input:
                found = frozenset({self.vocabulary.add_owner(names, keys)})
            else:
                name = " ".join(names)
                words = [self.vocabulary.keys(term) for term in label_terms(name)]
                found = self.vocabulary.owners_named([*words, keys & {name}], is_name=True)
                self.prose.named |= found
            self._owners[names] = found
        return self._owners[names]

    def _moments_of(self, moment: Moment | None) -> frozenset[Moment]:
        if moment is None:
            return NOTHING
        if self.is_input:
            self.vocabulary.moments.add(moment)
            return frozenset({moment})
        return self.vocabulary.moments_at(moment[:3]) or self.vocabulary.moments_at(
            ("minute", moment[3])
        )

    def _cell(self, cell: Cell, numbers: list[Number]) -> list[Figure]:
        text, row = self.text, cell.row
        if cell.heading == NAME:
            figures = [plain_figure(number, text) for number in numbers]
            for figure in figures:
                figure.role = "code"
            return figures
        if self._row[0] is not row:
            when = None if not row.when else read_moment(row.when, is_time=True)
            if row.when and not (when and when[1]):
                when = read_label(row.when).moment or when
            units = [unit for note in row.notes for unit in _units_in(note)]
            self._row = row, self._moments_of(when), units
        _, moments, units = self._row
        who, what = self._split(row.table, row.names, cell.heading)
        caption = min(self.prose.caption) if len(self.prose.caption) == 1 else ""
        if caption and cell.heading != UNNAMED and (what == PRICE or not read_label(what).fields):
            what = f"{what.removeprefix(PRICE)} {caption}{' %' * (caption == 'yield')}".strip()
        column = _column(what, bool(self.vocabulary.abbreviations))
        owners = self._owners_of(who) if who else NOTHING
        topic = Topic(owners, True) if owners else self.prose.owner
        moments = moments or self._moments_of(read_label(cell.heading).moment)
        first = numbers[0]
        value = text.folded[cell.start : cell.end].strip(' "()\r')
        if len(numbers) == 1 and (value == text.folded[first.start : first.end] or value[0] == "{"):
            figures = [plain_figure(first, text)]
        else:
            figures = self.prose.read_cell(cell.start, cell.end)
            if cell.end - cell.start > LONGEST_VALUE:
                return figures
        for at, figure in enumerate(figures):
            figure.row, figure.heading = row, column.name
            figure.owners, figure.owner_is_sure = (
                topic.names,
                topic.is_sure or len(topic.names) == 1,
            )
            figure.owner_is_said = bool(owners)
            figure.moments, figure.moment_is_sure = moments, True
            is_own = (
                figure.fields - {"change"} or figure.noun or (at and figure.unit != figures[0].unit)
            )
            if not is_own:
                _label_figure(figure, column, units, text)
        return figures


def _lacks_scale(figure: Figure) -> bool:
    is_plain = not (figure.role or figure.is_percent or figure.number.power or figure.noun)
    is_plain &= figure.sentence is not NO_SENTENCE
    return is_plain and figure.readings is figure.number.readings and not figure.number.currency


@lru_cache(maxsize=4096)
def _column(what: str, may_be_abbreviation: bool) -> Column:
    label = read_label(what)
    if may_be_abbreviation and ABBREVIATION.fullmatch(what):
        label = Label(fields=frozenset({stem(what.lower())}))
    name = "" if what in (UNNAMED, PRICE) else re.sub(r"[<>]", "", what)
    cues = label.cues | ({"move"} if "change" in label.known else NOTHING)
    return Column(label, name, Sentence(0, cues, label.fields))


@lru_cache(maxsize=4096)
def _units_in(note: str) -> list[str]:
    """Of a cell such as `kg`, `g/dL` or `USD/bbl`."""
    if len(note) > LONGEST_UNIT or note == "GBp":
        return []
    return [unit for term in label_terms(note.lower()) if (unit := term.meaning.unit)]


def _give_units_of_row(figure: Figure, label: Label, units: list[str]) -> None:
    is_price = field_kind(figure.field) == "price"
    currency = next((unit for unit in units if unit_kind(unit) == "currency"), "")
    measure = next((unit for unit in units if unit_kind(unit) == "mass"), "")
    if not figure.unit and (is_price or label.power):
        figure.unit = currency
    if is_price:
        figure.per = figure.per or measure
    elif not (figure.unit or currency) and figure.field in MEASURED:
        figure.unit = measure


def _label_figure(figure: Figure, column: Column, units: list[str], text: Text) -> None:
    """`units` are those that other cells of its row name."""
    label, number = column.label, figure.number
    figure.sentence, figure.cues = column.sentence, column.sentence.cues
    figure.fields, figure.period, figure.stage = label.fields, label.period, label.stage
    figure.field = min(label.known - {"change"} or label.known or label.fields, default="")
    give_unit(figure, label)
    if units:
        _give_units_of_row(figure, label, units)
    if text.folded[number.start - 1 : number.start] == "(" and not number.sign:
        figure.way = -1  # as accounts write it
    if number.sign and figure.is_percent and label.known <= {"yield"}:
        figure.fields |= {"change"}
    if "change" in figure.fields or "pnl" in label.known:
        figure.is_move = True
        figure.way = figure.way or label.way or 1
