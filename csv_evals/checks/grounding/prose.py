"""Reading running text and labelled lines into figures."""

from bisect import bisect_left, bisect_right
from itertools import dropwhile, pairwise
from operator import attrgetter

from msgspec.structs import replace

from csv_evals.checks.grounding import roles
from csv_evals.checks.grounding.attribution import Topic, attribute
from csv_evals.checks.grounding.clauses import Clause, named
from csv_evals.checks.grounding.dates import MONTHS, Date, Moment, Time
from csv_evals.checks.grounding.descriptions import describe
from csv_evals.checks.grounding.figures import Figure, Sentence
from csv_evals.checks.grounding.labels import PLANS, QUARTERS, SHORT_KEYS, give_unit, read_label
from csv_evals.checks.grounding.lexicon import (
    NOTHING,
    UNKNOWN,
    Meaning,
    Term,
    field_kind,
    find_terms,
    stem,
    unit_kind,
)
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.grounding.text import Span, Text
from csv_evals.checks.grounding.vocabulary import Vocabulary
from csv_evals.checks.patterns import lazy

SENTENCE_END = lazy(
    r"\n|\\n| \. (?!\|)|\.(?<=\d[\d%)]\.) (?=[a-zа-я])"
    r"|[.!?](?<!\bvs\.)(?<!U\.S\.)\** +(?=[A-ZА-ЯЁ\"«*])"
)
RATE = lazy(r"(?m)^(?:usd|доллар) +\d{1,3}[.,]\d+(?![.,]?\d)")
HEADING = lazy(r"\s*(?:#+ .*|\*\*[^*]+\*\*:?|[^.!?]{1,60})\s*")
LABELLED = lazy(r"[-*•\s]*([^:=\t\n]{1,40})[:=\t\n][\s*]*")
VALUE_LINE = lazy(r"\n[-+−$€(]*\d[^\n]{0,24}(?:\n|$)")
MOST_TERMS = 40  # on one side of a number, that can bear on it
LONGEST_NAME = 4  # words


class Prose:
    """Reads the stretches of one text in order, and keeps track of whom they are about."""

    def __init__(self, text: Text, vocabulary: Vocabulary, is_input: bool) -> None:
        self.text, self.vocabulary, self.is_input = text, vocabulary, is_input
        spans: list[Span] = [*text.numbers, *text.dates, *text.times]
        self.spans = sorted(spans, key=lambda span: span.start)
        self.starts = [span.start for span in self.spans]
        self.owner = self.moment = self.section_owner = self.section_moment = Topic()
        self.named: set[str] = set()
        self.caption: frozenset[str] = NOTHING  # the fields of the last heading
        self.heading: list[Term] = []

    def read(self, start: int, end: int) -> list[Figure]:
        figures, original = [], self.text.original
        starts_line = True
        # What follows the last number can bear on none, unless a table comes next.
        if end == len(original) and self.spans:
            last = max(self.spans[-1].end, start)
            has_labels = self.is_input and "\n" in original[last:]  # which name owners
            if not has_labels and (stop := SENTENCE_END.search(original, last)):
                end = min(stop.end() + self.is_input, end)
        for stop, following in pairwise([*SENTENCE_END.finditer(original, start, end), None, None]):
            sentence_end = stop.start() if stop else end
            ends_line = not stop or stop[0] == "\n"
            is_line = starts_line and ends_line
            if stop and is_line and self._labels_next_line(start, sentence_end):
                continue
            reach = following.start() if following else end
            if is_line and not original[start:sentence_end].strip():
                self.owner, self.moment = self.section_owner, self.section_moment
            elif is_line or bisect_left(self.starts, start) < bisect_left(self.starts, reach):
                figures += self._sentence(start, sentence_end, is_line)
            elif self.owner.is_sure:  # no number is in it, or in the next
                self.owner = replace(self.owner, is_sure=False)
            start, starts_line = stop.end() if stop else end, ends_line
        return figures

    def _labels_next_line(self, start: int, end: int) -> bool:
        """A quote page pastes as "Open" on one line, and its value on the next."""
        original = self.text.original
        if not 0 < end - start < 30 or not VALUE_LINE.match(original, end):
            return False
        return bool(read_label(original[start:end]).known) and "\n" not in original[start:end]

    def read_cell(self, start: int, end: int) -> list[Figure]:
        kept = self.owner, self.moment, self.section_owner, self.section_moment
        self.owner = self.moment = self.section_owner = self.section_moment = Topic()
        figures = self.read(start, end)
        self.owner, self.moment, self.section_owner, self.section_moment = kept
        return figures

    def _sentence(self, start: int, end: int, is_line: bool) -> list[Figure]:
        text, vocabulary = self.text, self.vocabulary
        spans = self.spans[bisect_left(self.starts, start) : bisect_left(self.starts, end)]
        is_heading = is_line and bool(HEADING.fullmatch(text.original, start, end))
        # A date alone matters only where there are several to choose from.
        may_date = self.is_input or len(vocabulary.moments) > 1
        has_figures = any(may_date or isinstance(span, Number) for span in spans)
        if not (has_figures or is_heading or (len(vocabulary.owners) > 1 and not self.is_input)):
            self.owner = replace(self.owner, is_sure=False) if self.owner.names else self.owner
            return []
        terms = self._merge(find_terms(text.folded, text.original, start, end), spans)
        _spell_out_candle(terms, text)
        terms, figures = roles.take_figures(terms, text, vocabulary)
        if self.is_input and is_line:
            self._learn_label(terms, figures, end)
        self._find_mentions(terms)
        sentence = _summarise(terms, start)
        sentence.heading = self.heading
        self.named |= sentence.owners
        for figure in figures:
            figure.sentence = sentence
            if figure.role in ("year", "period"):
                at = bisect_left(terms, figure.number.start, key=lambda term: term.start)
                figure.terms = terms[max(at - 6, 0) : at] + terms[at + 1 : at + 4]
        amounts = {figure.number.start: figure for figure in figures if not figure.role}
        clauses = _clauses(terms, amounts) if amounts else []
        describe(clauses)
        owner, moment = attribute(clauses, self.owner, self.moment)
        if self.is_input and is_line and not sentence.owners and self.section_owner.is_sure:
            # Labelled lines are all about the name that heads them.
            owner = self.section_owner
            for clause in clauses:
                is_labelled = bool(sentence.fields) or not any(map(str.isalpha, sentence.words))
                clause.figure.owners, clause.figure.owner_is_sure = owner.names, is_labelled
        if sentence.owners or self.owner.names or owner.names:
            self.owner = _topic_after(terms, "owners", owner if clauses else None, self.owner)
        if sentence.moments or self.moment.names:
            self.moment = _topic_after(terms, "moments", moment if clauses else None, self.moment)
        if is_line and len(clauses) == 1:
            _read_brackets(clauses[0])
            self._apply_label(clauses[0].figure, start)
        if (clauses or not is_heading) and self.moment != self.section_moment:
            # The date of one event says little of the next.
            self.moment = Topic() if self.is_input else replace(self.moment, is_sure=False)
        if self.is_input and sentence.owners and clauses:
            self.section_owner = Topic()
        if is_heading and not clauses:
            self.heading = terms
            self.caption = frozenset(filter(field_kind, sentence.fields))
            self.caption = self.caption & {"yield"} or self.caption
            if sentence.owners or text.original.startswith("#", start):
                self.section_owner = self.owner if sentence.owners else Topic()
            self.section_moment = self.moment if sentence.moments else Topic()
        return figures

    def _apply_label(self, figure: Figure, start: int) -> None:
        """In `week_pct: 3.35` and `Turnover, $m: 12`, the label has the unit."""
        if lead := LABELLED.fullmatch(self.text.original, start, figure.number.start):
            label = read_label(lead[1])
            give_unit(figure, label)
            if "change" in label.known and not figure.fields - {"change"}:
                figure.fields, figure.field, figure.is_move = label.known, "change", True
                figure.way = figure.way or int(self.is_input)

    def _merge(self, terms: list[Term], spans: list[Span]) -> list[Term]:
        """Put each number, date and time in the place of its words, unless a phrase holds it."""
        merged: list[Term] = []
        ends, at = [term.end for term in terms], 0
        for span in spans:
            reached = bisect_right(ends, span.start, at)
            merged += terms[at:reached]
            at = reached
            term = Term(span.start, span.end, self.text.folded[span.start : span.end], UNKNOWN)
            holder = terms[at] if at < len(terms) else term
            if isinstance(span, Number):
                term.number = span
                is_held = holder.start < span.start or holder.end > span.end
                if is_held and holder.end >= span.end and holder.meaning is not UNKNOWN:
                    holder.number = span
                    continue
            else:
                term.moments = self._moments(span)
                term.word = "0"
            while at < len(terms) and terms[at].start < span.end:
                at += 1
            merged.append(term)
        return merged + terms[at:]

    def _moments(self, span: Date | Time) -> frozenset[Moment]:
        if self.is_input:
            return frozenset({(*span.readings[0], -1)}) if isinstance(span, Date) else NOTHING
        if isinstance(span, Time):
            return self.vocabulary.moments_at(*(("minute", h * 60 + m) for h, m in span.readings))
        yearless = ((0, month, day) for _, month, day in span.readings)
        return self.vocabulary.moments_at(*span.readings) or self.vocabulary.moments_at(*yearless)

    def _learn_label(self, terms: list[Term], figures: list[Figure], end: int) -> None:
        """Unknown words that open a labelled line name its owner, or else its one value."""
        terms = list(dropwhile(lambda term: not (term.word.isalpha() or term.number), terms))
        if len(terms) == 3 and "name key" in terms[0].meaning.cues and terms[1].word in ":=":
            terms = terms[2:]  # "token: AAVE"
        count = next((at for at, t in enumerate(terms) if not _may_be_name(t)), len(terms))
        lead, rest = terms[:count], terms[count:]
        amounts = sum(not figure.role for figure in figures)
        unknown = sum(term.meaning is UNKNOWN and term.word.isalpha() for term in rest)
        if not 0 < count <= LONGEST_NAME or unknown > amounts or not lead[0].word.isalpha():
            return
        name = self.text.original[lead[0].start : lead[-1].end]
        label = read_label(name)
        is_symbol = name.isupper() and len(name) > 2
        is_marked = bool(rest) and rest[0].word in ":—–|=("
        if label.is_ticker and not is_marked and len(name) > 1:
            return
        has_fields = bool(rest) and (field_kind(rest[0].field) == "price" or bool(rest[0].number))
        if label.is_ticker or (amounts > 1 and (is_symbol or is_marked or has_fields)):
            is_owner = True
        else:
            is_owner = (is_symbol and amounts == 1 and not is_marked) or (
                not amounts and (is_symbol or (is_marked and len(rest) == 1))
            )
        is_chat = name.islower() and " " in name
        if is_owner and label.keys and not is_chat:
            owner = frozenset({self.vocabulary.add_owner((name,), label.keys)})
            for term in lead:
                term.owners = owner
        elif is_marked and amounts == 1:
            self.vocabulary.fields |= label.fields

    def _find_mentions(self, terms: list[Term]) -> None:
        vocabulary, original = self.vocabulary, self.text.original
        run: list[tuple[Term, frozenset[str]]] = []
        for at, term in enumerate(terms):
            if term.meaning is UNKNOWN and not run and not vocabulary.may_know(term.word):
                continue
            if term.meaning.names and term.number and _is_a_span(terms[at + 1 : at + 2]):
                term.meaning = replace(term.meaning, names=NOTHING)
            meaning = term.meaning
            if self.is_input and meaning.names and not term.owners:
                self._learn_ticker(term, terms[max(at - 1, 0) : at + 2])
            # A plan may be called Growth.
            is_a_name = term.word in PLANS or original[term.start : term.end] in vocabulary.owners
            can_name = _can_name(term, run) or (is_a_name and original[term.start].isupper())
            keys = vocabulary.keys(term) if can_name and not term.owners else None
            if keys:
                run.append((term, keys))
            elif run:
                self._name(run)
                run = []
            if (
                self.is_input
                and meaning.weekday
                and (at == 0 or any(t.number for t in terms[at + 1 : at + 2]))
            ):
                term.moments = (
                    frozenset({(0, 0, meaning.weekday, -1)}) if not self.text.dates else NOTHING
                )
            if not self.is_input and not keys:
                if meaning.weekday:
                    term.moments = vocabulary.moments_at(("weekday", meaning.weekday))
                elif meaning.period in QUARTERS:
                    term.moments = vocabulary.moments_at((0, QUARTERS[meaning.period], 0))
                elif term.word in MONTHS and original[term.start : term.end] != "may":
                    term.moments = vocabulary.moments_at((0, MONTHS[term.word], 0))
                elif "latest" in meaning.cues and _names_a_bar(terms[at + 1 : at + 4]):
                    term.moments = vocabulary.latest
                elif _is_proper_name(term, original):
                    term.owners = frozenset({original[term.start : term.end]})  # not the input's
            if vocabulary.fields and not term.field and stem(term.word) in vocabulary.fields:
                term.field = stem(term.word) if len(term.word) > 2 else ""
        if run:
            self._name(run)
        for one, other in pairwise(terms):  # "Q3 2024", "Friday 14:00"
            if one.moments and (both := one.moments & other.moments):
                one.moments = other.moments = both

    def _learn_ticker(self, term: Term, beside: list[Term]) -> None:
        is_a_rate = RATE.match(self.text.folded, term.start)
        is_a_unit = term.meaning.unit in ("USD", "RUB") and not is_a_rate
        if term.meaning.field or is_a_unit or term.end - term.start < 2:
            return
        vocabulary, names = self.vocabulary, term.meaning.names
        for other in beside:  # "Brent crude"
            names = names & other.meaning.names or names
        known = vocabulary.owners_named([names], is_name=True)
        is_vaguer = any(names & vocabulary.owners[owner] < names for owner in known)
        same = frozenset(
            o for o in known if not {k for k in vocabulary.owners[o] if k.isupper()} - names
        )
        if same or is_vaguer:
            term.owners = same or known
        else:
            name = self.text.original[term.start : term.end]
            term.owners = frozenset({vocabulary.add_owner((name,), names)})

    def _name(self, run: list[tuple[Term, frozenset[str]]]) -> None:
        original = self.text.original
        is_name = any(
            term.meaning.names or original[term.start].isupper() or term.word.isdecimal()
            for term, _ in run
        )
        if owners := self.vocabulary.owners_named([keys for _, keys in run], is_name):
            for term, _ in run:
                term.owners = owners
                if term.meaning.names and original[term.start : term.end].isupper():
                    term.field = ""  # the ticker COST


def _read_brackets(clause: Clause) -> None:
    """Accounts write a loss as `Net profit (3,870)`."""
    figure, lead = clause.figure, clause.before[-2:]
    is_alone = not (clause.after or clause.rest)
    if is_alone and len(lead) == 2 and lead[0].field == "profit" and lead[1].word == "(":
        figure.way = figure.way or -1


def _spell_out_candle(terms: list[Term], text: Text) -> None:
    """The letters of `O 10 H 12 L 9 C 11`."""
    if "h" in text.words and "l" in text.words and {"h", "l"} <= {term.word for term in terms}:
        for term in terms:
            if term.word in SHORT_KEYS and len(term.word) == 1 and not term.number:
                term.field = SHORT_KEYS[term.word]
                term.meaning = Meaning(field=term.field)


def _is_a_span(following: list[Term]) -> bool:
    """A "5-year average" is no bond."""
    return any("average" in t.meaning.cues or t.field in ("high", "low", "ma") for t in following)


def _names_a_bar(terms: list[Term]) -> bool:
    """As in "the latest daily candle", but not "the last five sessions"."""
    for term in terms:
        if term.word in ("candle", "session", "bar", "close", "свеча", "свече", "сессия", "сессию"):
            return True
        if not (term.meaning.names or term.meaning.period == "day"):
            break
    return False


def _is_proper_name(term: Term, original: str) -> bool:
    meaning = term.meaning
    is_plain = meaning.names and not (meaning.field or meaning.unit or term.number)
    is_plain = is_plain and not any("USD" in name for name in meaning.names)  # a currency
    return bool(is_plain) and original[term.start].isupper()


def _may_be_name(term: Term) -> bool:
    if term.meaning.names:
        return not term.meaning.field
    return term.meaning is UNKNOWN and term.word.isalpha()


def _can_name(term: Term, run: list[tuple[Term, frozenset[str]]]) -> bool:
    if term.meaning.names or run:
        return True
    is_ordinary = field_kind(term.field) or term.meaning.unit or term.meaning.way
    is_two_letters = len(term.word) == 2 and term.word.isascii() and term.word.isalpha()
    return not is_ordinary and (len(term.word) > 2 or is_two_letters)


def _clauses(terms: list[Term], amounts: dict[int, Figure]) -> list[Clause]:
    places = [at for at, term in enumerate(terms) if term.number and term.start in amounts]
    clauses: list[Clause] = []
    before = terms[: places[0]] if places else []
    for at, following in zip(places, [*places[1:], len(terms)], strict=False):
        figure = amounts[terms[at].start]
        after = terms[at + 1 : following]
        clauses.append(Clause(figure, before[-MOST_TERMS:], after, following == len(terms)))
        before = clauses[-1].rest
    return clauses


def _topic_after(terms: list[Term], axis: str, reached: Topic | None, earlier: Topic) -> Topic:
    """A sentence leaves a sure topic only if it named one, or went on with the one before."""
    mentions = set(filter(None, map(attrgetter(axis), terms)))
    if not mentions:
        goes_on = reached or any("pronoun" in term.meaning.cues for term in terms[:3])
        return reached or (earlier if goes_on else replace(earlier, is_sure=False))
    every = frozenset().union(*mentions)
    is_compared = any("versus" in term.meaning.cues for term in terms[:4])
    if is_compared or (reached and reached.is_trailing and earlier.names):
        return Topic(every | earlier.names)  # "that compares with 2% for Apple"
    return Topic(every, is_sure=len(mentions) == 1)


def _summarise(terms: list[Term], start: int) -> Sentence:
    cues: set[str] = set()
    currencies, words = [], []
    for term in terms:
        if (meaning := term.meaning) is UNKNOWN:
            words.append(term.word)
            continue
        cues |= meaning.cues
        if meaning.way:
            cues.add("move")
        if meaning.unit and meaning.names:
            currencies.append(meaning.unit)
        if meaning.unit and unit_kind(meaning.unit) in ("time", "bar") and meaning.period != "day":
            cues.add("length")
    return Sentence(
        start,
        frozenset(cues),
        frozenset([term.field for term in terms if term.field]),
        named(terms, "owners"),
        named(terms, "moments"),
        frozenset(currencies),
        frozenset(words),
        terms,
    )
