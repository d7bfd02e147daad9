"""What the words of its clause say of a number: its link, direction, field and period."""

from functools import lru_cache

from csv_evals.checks.grounding.clauses import (
    PLAIN,
    PLURAL,
    Clause,
    compares,
    cues_of,
    is_break,
    is_unknown,
    joins,
)
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import (
    SPELT_OUT,
    Term,
    field_kind,
    unit_kind,
)

HEDGES = ("almost", "about", "over", "under")
STAGES = ("previous", "forecast", "latest")
LINKS = ("from", "to", "between", "at", "versus", "of", "by")
PRICES = ("price", "level")


def describe(clauses: list[Clause]) -> None:
    """Fill in how each figure of a sentence is put, and what it measures."""
    previous: Figure | None = None
    move: Figure | None = None
    opening = clauses[0].before[:2] if clauses else []
    is_of_yesterday = any(term.word in ("yesterday", "вчера", "накануне") for term in opening)
    for clause in clauses:
        figure = clause.figure
        clause.is_first = previous is None
        figure.cues = cues_of(clause.before + clause.after)
        figure.terms = (
            clause.before[-8:] + (clause.after if clause.is_closed else clause.after[:1])[:6]
        )
        figure.follows_ticker = any(t.owners and t.meaning.names for t in clause.before[-1:])
        _read_link(clause)
        _read_move(clause)
        _continue_move(clause, previous, move)
        move = figure if figure.is_move else move
        _read_field(clause, previous)
        _read_period(clause, previous)
        if is_of_yesterday:
            is_now = figure.is_move or figure.field == "last"
            figure.stage = figure.stage or ("" if is_now else "previous")
        previous = figure


@lru_cache(maxsize=4096)
def _first_of(wanted: tuple[str, ...], cues: frozenset[str]) -> str:
    return next((cue for cue in wanted if cue in cues), "")


def _read_link(clause: Clause) -> None:
    figure = clause.figure
    for term in reversed(clause.before[-5:]):
        cues = term.meaning.cues
        hedge = _first_of(HEDGES, cues)
        if figure.link:
            figure.hedge = figure.hedge or (hedge if hedge == "almost" else "")
            break
        figure.hedge = figure.hedge or hedge
        figure.link = _first_of(LINKS, cues)
        is_mark = term.field in ("price", "level") and not term.word.isascii()  # "выше отметки"
        if not (figure.link or hedge or "filler" in cues or is_mark):
            break
    if any(term.word in ("небольшим", "handle") for term in clause.after[:3]):
        figure.hedge = "over"


def _read_move(clause: Clause) -> None:
    figure = clause.figure
    way, skipped = 0, 0
    for term in reversed(clause.before[-8:]) if "move" in figure.sentence.cues else ():
        is_subject = term.word == "роста" and figure.link == "to"  # «прогноз роста снижен до»
        if way := 0 if is_subject else term.meaning.way:
            break
        linked = not term.meaning.cues.isdisjoint(("to", "from", "at", "over", "under"))
        skipped += not (joins(term) or linked or term.field)
        if (field_kind(term.field) in PRICES or term.owners) and not (
            figure.link == "by" or figure.is_percent
        ):
            break
        is_pause = term.word == "," and figure.link == "to" and term is clause.before[-2]
        if is_pause:  # "it is going up, to 6"
            skipped = 0
        elif is_break(term) or skipped > (figure.link == "by" or figure.is_percent):
            break
    if figure.link in ("to", "from", "at", "between", "versus"):
        figure.heading_for = way if figure.link in ("to", "from") else 0
        way = 0
    elif way and not (figure.is_percent or figure.link):
        # "The rally's target: 300", "fell below 300".
        is_level = any(field_kind(term.field) == "level" for term in clause.before[-4:])
        way = 0 if is_level or figure.is_bound else way
    following = [term for term in clause.after[:3] if "filler" not in term.meaning.cues]
    for term in following[:2]:
        cues = term.meaning.cues
        if not cues.isdisjoint(("over", "under")) and not _is_stretch(term, clause):
            figure.side = 0 if way else 1 if "over" in cues else -1
        elif (
            term.meaning.way
            and (not way or term is clause.noun)
            and _is_noun_or_adverb(term, clause)
        ):
            way = term.meaning.way
        if not (term.meaning.period or term.meaning.unit):
            break
    figure.reference = frozenset(term.field for term in clause.compared if term.field)
    if figure.number.sign:
        figure.way = figure.number.sign
        is_labelled = any(term.field for term in clause.before[-3:])
        figure.is_move = bool(way) or figure.way > 0 or figure.is_percent or not is_labelled
    elif way:
        figure.way, figure.is_move = way, True


def _continue_move(clause: Clause, previous: Figure | None, move: Figure | None) -> None:
    """As in "fell $2, or 1%, to $198, and silver 2%"."""
    figure = clause.figure
    if figure.is_move or figure.side:
        return
    is_gapped = bool(move) and not any(map(is_unknown, clause.before + clause.own_after[:1]))
    if move and move is previous and is_gapped and figure.link in ("to", "from"):
        figure.heading_for = figure.heading_for or (0 if move.number.sign else move.way)
    elif figure.link not in ("", "by") or any(
        field_kind(t.field) == "result" for t in clause.before
    ):
        return
    elif move and move is previous and _is_restated(clause):
        figure.way, figure.is_move = move.way * is_gapped, is_gapped
    elif (
        move and is_gapped and figure.unit == move.unit and not any(t.field for t in clause.before)
    ):
        figure.is_move = figure.is_percent and "of" not in figure.cues
    if figure.is_percent and figure.link == "by" and "move" in figure.sentence.cues:
        figure.is_move = True


def _is_restated(clause: Clause) -> bool:
    """As in "$2, or 1%" and "$2 (1%)"."""
    words = [term.word for term in clause.before]
    return "or" in words or "или" in words or (words == ["("] and clause.figure.is_percent)


def _is_stretch(term: Term, clause: Clause) -> bool:
    """As in "5% over the week"."""
    return term.word in ("over", "past", "through", "within") and not any(
        each.field or each.owners for each in clause.compared
    )


def _is_noun_or_adverb(term: Term, clause: Clause) -> bool:
    """As in "a 3% gain" and "3% higher", but not "312 rose 3%" or "312 (up 3%)"."""
    if term is not clause.after[0] and not clause.after[0].meaning.period:
        return False
    if term.word.endswith(("ed", "ing", "л", "ла", "ли")) or term.word in ("rose", "fell", "minus"):
        return False
    return (term is clause.noun or clause.is_closed) and clause.figure.link not in (
        "to",
        "from",
        "at",
    )


def _read_field(clause: Clause, previous: Figure | None) -> None:
    figure = clause.figure
    before = [term.field for term in clause.before if term.field]
    after = [term.field for term in clause.own_after if term.field]
    figure.field = _field_before(clause)
    first = clause.after[0] if clause.after else None
    if clause.noun and clause.noun.field:
        is_exact = clause.noun.meaning is SPELT_OUT
        figure.field = clause.noun.field if is_exact else figure.field or clause.noun.field
        after = after[:1]
    elif first and is_unknown(first):
        figure.noun = first.word
    fields = {*before, *(after if clause.is_closed else ()), figure.field}
    if figure.link == "at" and field_kind(figure.field) == "price" and _is_compared_with(clause):
        figure.field = ""  # "it is off its high at 230" may give either price
        fields.add("last")
    is_counted = not figure.unit and figure.readings[0][1] >= 1
    is_counted &= bool(PLURAL.fullmatch(figure.noun)) or (len(figure.noun) > 3 and figure.value < 6)
    if is_counted or unit_kind(figure.unit) in ("holding", "count", "mass", "time"):
        fields = {field for field in fields if field_kind(field) not in PRICES}
        figure.field = figure.field if figure.field in fields else ""
    fields.discard("")
    if previous and not fields:
        fields = _carried_fields(figure, previous)
        verbs = previous.reference & {"close", "open"}
        if verbs and previous.is_move and figure.link == "at":
            figure.field = min(verbs)  # "closed up 1% at 227"
            fields.add(figure.field)
        elif previous.is_move and figure.heading_for and figure.link == "to" and not fields:
            is_final = figure.sentence.cues.isdisjoint(
                ("versus", "later", "from", "condition", "extreme")
            )
            is_final &= all(field_kind(each) != "level" for each in figure.sentence.fields)
            figure.field = "close" if is_final and not figure.is_percent else ""  # "rose 1% to 227"
            fields.add(figure.field)
            fields.discard("")
    if not fields and _follows_owner(clause):
        figure.field = "last"
        fields = {"last"}
    if figure.field == "change" and figure.link not in ("to", "from", "at"):
        figure.is_move = True
    if figure.is_move and not (figure.number.sign and field_kind(figure.field) == "reading"):
        prices = {field for field in fields if field_kind(field) in PRICES}
        fields = (fields - prices) | {"change"}
        figure.reference |= prices & {"close", "last", "open"}
        if field_kind(figure.field) in PRICES:
            figure.field = ""
    figure.fields = frozenset(fields)


def _is_compared_with(clause: Clause) -> bool:
    lead = _since_break(clause.before)[-6:]
    return any(compares(term) or term.word == "near" for term in lead)


def _follows_owner(clause: Clause) -> bool:
    """In "Apple at $227" and "SBER: 312", the number is where the price stands."""
    figure, sentence = clause.figure, clause.figure.sentence
    if figure.is_move or figure.side or figure.noun or figure.is_bound:
        return False
    if figure.unit not in ("", "point") and not figure.is_money:
        return False
    if (
        sentence.fields - {"change", "last", "price"}
        or not sentence.cues <= PLAIN
        or figure.number.power > 3
    ):
        return False
    if not clause.is_last and all(map(is_break, clause.rest)):
        return False  # the first of a list
    for term in reversed(clause.before):
        if term.owners:
            return bool(term.meaning.names) and "possessive" not in figure.cues
        if term.word == "s" or term.meaning.cues.isdisjoint(("filler", "at", "about")):
            break
    return False


def _field_before(clause: Clause) -> str:
    figure = clause.figure
    if figure.link in ("from", "versus") or figure.side:
        return ""
    words = [term.word for term in clause.before[-2:] if term.word not in (":", "=")]
    if words and words[-1] in ("last", "текущая") and not (figure.unit or figure.noun):
        return "last"
    if not figure.sentence.fields:
        return ""
    skipped, moved, backwards = 0, False, clause.before[::-1]
    for term, following in zip(backwards, [None, *backwards], strict=False):
        if (
            field_kind(term.field) == "amount"
            and following
            and following.meaning.names
            and figure.link == "to"
        ):
            return ""  # "on rising volume BTC hit 71,400"
        if term.field and not field_kind(term.field):
            return term.field if not (skipped or figure.link == "at") else ""
        if term.field:
            # In "closed above 300" and "from the low it rose to 300", the number is another price.
            is_other = moved or figure.is_bound or (skipped and figure.link == "to")
            return "" if is_other and field_kind(term.field) == "price" else term.field
        cues = term.meaning.cues
        moved |= bool(term.meaning.way) and figure.link == "to"
        linked = not cues.isdisjoint(("to", "at", "over", "under", "previous")) or term.meaning.way
        skipped += not (joins(term) or linked)
        if skipped > 1 or (is_break(term) and term.word != "|"):
            break
    return ""


def _carried_fields(figure: Figure, previous: Figure) -> set[str]:
    """In "revenue rose 5% to 120 from 114", all three are about revenue."""
    if figure.stage or "previous" in figure.cues or "forecast" in figure.cues:
        return set(previous.fields) - {"change"}
    kinds = ("amount", "reading", "level", "result")
    return {field for field in previous.fields - {"change"} if field_kind(field) in kinds}


def _read_period(clause: Clause, previous: Figure | None) -> None:
    figure = clause.figure
    after = clause.own_after if clause.is_closed else []
    if clause.compared and _is_stretch(clause.compared[0], clause):
        after = clause.after
    before = _since_break(clause.before)
    periods = {term.meaning.period for term in before + after} - {""}
    figure.period = periods.pop() if len(periods) == 1 else ""
    if not figure.cues.isdisjoint(STAGES):
        figure.stage = _stage(clause, before[-5:], after[:3])
    if previous and not (figure.stage or previous.link in ("from", "versus", "by")):
        is_listed = any(term.word in ("and", "и") for term in clause.before[:4])
        is_listed &= not figure.is_move and not any(map(is_unknown, clause.before))
        figure.stage = previous.stage if is_listed else ""
    if previous and (
        previous.link == "between"
        or (previous.link, previous.hedge, figure.link) == ("from", "about", "to")
    ):
        figure.hedge = figure.hedge or previous.hedge
    if previous and not clause.before:  # the other end of a range
        figure.period, figure.stage = (
            figure.period or previous.period,
            figure.stage or previous.stage,
        )
        figure.hedge, figure.field = (
            previous.hedge,
            figure.field or previous.field * (previous.field == "range"),
        )


def _stage(clause: Clause, before: list[Term], after: list[Term]) -> str:
    figure = clause.figure
    start = max((at for at, term in enumerate(before) if term.word == "on"), default=0)
    if len(before) > 1 and before[-1].word in ("now", "сейчас", "теперь", "today", "сегодня"):
        start = len(before) - 1  # "250 yesterday now 235"
    stage = _first_of(STAGES, cues_of(before[start:] + after))
    is_beaten = not figure.hedge and not cues_of(clause.before[-4:]).isdisjoint(("over", "under"))
    is_since_then = figure.is_move and stage == "previous" and not figure.period
    return "" if is_beaten or is_since_then else stage


def _since_break(terms: list[Term]) -> list[Term]:
    for at in reversed(range(len(terms))):
        if "break" in terms[at].meaning.cues and terms[at].word != "|":
            return terms[at + 1 :]
    return terms
