"""A number with all that is said of it: a fact of the input, or a claim of the answer."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from csv_evals.checks.grounding.dates import Moment
from csv_evals.checks.grounding.lexicon import NOTHING, Term, field_kind, unit_kind
from csv_evals.checks.grounding.numbers import Number, Reading, grain
from csv_evals.checks.grounding.tables import Row

MOST_WORDS = 300


class Sentence(msgspec.Struct, gc=False):
    """All that a sentence, or a table's cell, mentions."""

    start: int = 0
    cues: frozenset[str] = NOTHING
    fields: frozenset[str] = NOTHING
    owners: frozenset[str] = NOTHING
    moments: frozenset[Moment] = NOTHING
    currencies: frozenset[str] = NOTHING  # spoken of, as in "the yen fell"
    words: frozenset[str] = NOTHING  # those that the lexicon lacks
    terms: Sequence[Term] = ()
    heading: Sequence[Term] = ()  # of its section

    def words_in_common(self, other: "Sentence") -> int:
        """0 for two long lists, which share words by chance and are slow to compare."""
        is_short = min(len(self.words), len(other.words)) <= MOST_WORDS
        return len(self.words & other.words) if is_short else 0


class Figure(msgspec.Struct, gc=False):
    number: Number
    readings: tuple[Reading, ...]  # without sign; 25 bp is 0.25, and 12 under "million" is 12e6
    text: str  # as it is shown in a reason
    sentence: Sentence
    role: str = ""  # name, code, period, year, ordinal or count, if it is no plain amount
    unit: str = ""
    per: str = ""  # the barrel of "$70 a barrel"
    # Who, what and when. Each set has all that the words could mean.
    owners: frozenset[str] = NOTHING
    owner_is_sure: bool = False
    owner_is_said: bool = False  # in its own clause or row, and not carried over
    follows_ticker: bool = False  # with no word between, as in "BTC $67,250"
    fields: frozenset[str] = NOTHING
    field: str = ""  # the one that it is plainly said to be
    moments: frozenset[Moment] = NOTHING
    moment_is_sure: bool = False
    period: str = ""
    stage: str = ""  # previous, forecast or latest
    way: int = 0  # its sign, or the direction of a move
    is_move: bool = False
    is_oriented: bool = False  # its way is that of its currency pair, whichever side it speaks of
    # How the clause puts it.
    hedge: str = ""  # about, almost, over or under
    link: str = ""  # to, from, at, by, of, between or versus
    heading_for: int = 0  # 1 in "rose to 5"
    side: int = 0  # 1 in "5% above the low"
    reference: frozenset[str] = NOTHING  # the fields in "above the low"
    noun: str = ""  # the word after it, if the lexicon lacks it
    cues: frozenset[str] = NOTHING
    terms: Sequence[Term] = ()  # on each side of it
    # Where it comes from.
    row: Row | None = None
    heading: str = ""
    working: str = ""  # if it is computed
    operands: tuple["Figure", ...] = ()
    slack: float = 0  # by how much the rounding of its operands may have moved it

    @property
    def value(self) -> float:
        return self.readings[0][0]

    @property
    def signed(self) -> float:
        return -self.value if self.way < 0 else self.value

    @property
    def is_percent(self) -> bool:
        return self.unit in ("%", "pp", "bp")

    @property
    def is_money(self) -> bool:
        return self.unit == "cent" or unit_kind(self.unit) == "currency"

    @property
    def is_precise(self) -> bool:
        """With three digits or more, it seldom comes up by luck."""
        return self.value >= grain(self.readings[0]) * 100

    @property
    def is_bound(self) -> bool:
        return self.hedge in ("over", "under")

    @property
    def is_bare(self) -> bool:
        """With hardly a word around it."""
        return len(self.sentence.words) < 3 and self.sentence.cues <= {"filler", "break"}

    @property
    def kinds(self) -> frozenset[str]:
        return _kinds(self.fields)

    @property
    def moment(self) -> Moment | None:
        return max(self.moments, default=None)


@lru_cache(maxsize=4096)
def _kinds(fields: frozenset[str]) -> frozenset[str]:
    return frozenset(map(field_kind, fields)) - {""}
