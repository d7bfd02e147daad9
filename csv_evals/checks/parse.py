"""From a criteria cell to its criteria: lines, lists, alternatives and `name: value` checks."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from csv_evals.checks import limits, names, splitting, typos
from csv_evals.checks.amounts import NO_NOUN
from csv_evals.checks.catalog import Check
from csv_evals.checks.criterion import (
    Criterion,
    Finding,
    Resources,
    Subject,
    Test,
    any_of,
    first_found,
)
from csv_evals.checks.expected import read_reference
from csv_evals.checks.headings import under_headings
from csv_evals.checks.ideas import classify
from csv_evals.checks.judge_lines import with_weight_and_scale
from csv_evals.checks.patterns import lazy
from csv_evals.checks.phrases import is_label, latest_decider, read_piece, read_words
from csv_evals.checks.placeholders import NO_ROW, PLACEHOLDER, Row, fill, names_in, row_of
from csv_evals.checks.promptfoo import read_expected
from csv_evals.checks.separators import AND, COMMA, OR, QUOTED, split
from csv_evals.checks.splitting import SEPARATOR, without_bullet
from csv_evals.checks.templates import for_the_judge, read_template, template
from csv_evals.checks.words import Words
from csv_evals.errors import UserError
from csv_evals.language import Language, current_language, tr
from csv_evals.records import Case, Column

SLASHED_REGEX = lazy(r"/.*(?:\||\\[bdsw]|\.[*+]).*/[gimsu]*")
BARE_REGEX = lazy(rf"\([^()]+\|[^()]+\)|(?=[^\s;\"«]+$).*(?:{typos.REGEX_SIGN}).*")
# Beside one of these, `JSON` is a word and not the check: `CSV or JSON`.
FILE_FORMAT = lazy(r"(?i)csv|tsv|xml|ya?ml|toml|pdf|xlsx?|excel|docx?|txt|parquet|protobuf")
CHOICE = lazy(r"(?:[^\W\d][\w-]*, )+[\w-]+,? (?:or|или) [\w-]+\.?")
TAKE_NO_PROSE = ("calls:", "json:", "number:", "python:")
# Three plain words or more, of which the first two do not make a list or a call.
PROSE = lazy(
    r"(?i)[^\W\d_]+ (?!(?:or|and|with|where|is|equals|или|и|со?|где|равно) )"
    r"[^\W\d_]+(?: [^\W_]+)++(?<! tool)(?<! function)\.?"
)
FIELD = r"(?!etc\b)[\"`«]?[A-Za-z_][\w.]*[\"`»]?"
JSON_WITH_FIELDS = lazy(
    r"(?i:(?:valid |валидный )?json(?: object)? "
    r"(?:with(?: the)? (?:fields|keys)|с (?:полями|ключами)))"
    rf":? (?P<fields>{FIELD}(?:(?:,? (?:and|и)|,) {FIELD})+)"
)
JSON_OUTLINE = lazy(r"\w+(?:, \w+)+|\{(?!\{).*\}|(?i:valid|only|yes|да)")
WITHOUT_COLON = lazy(
    rf"(?P<name>[\w ]+?) (?P<value>{QUOTED}|(?i:select |with \w+ as |\{{).+)"
    r"|(?P<short_name>(?i:starts with|ends with|equals|json field|начинается с|заканчивается на))"
    r" (?P<word>\S+)"
    r"|(?P<verb>(?i:(?:does not |doesn't |never |must (?:not )?|не )?(?:calls?|вызыва(?:ет|ть))))"
    r" (?P<tool>[a-z]\w*_\w+(?: (?:with|с) .+=.+)?)"
)


def case_criteria(case: Case, skip_judge_column: bool = False) -> list[Criterion]:
    """With the row's cells in place of `{{column}}`. Raises UserError as `read_criteria` does."""
    criteria = [
        each.for_case(case) if each.for_case else each
        for cell in case.criteria
        for each in read_criteria(*cell)
        if not (skip_judge_column and each.column == "judge")
    ]
    if len(dict(case.criteria)) == len(case.criteria):
        return criteria
    # A row may repeat what the `*` row says, and it counts once.
    # `links` and `words: links` have one text, and are two criteria.
    distinct = {(c.column, c.text, c.reading, c.banned, c.weight, c.scale): c for c in criteria}
    return list(distinct.values())


def read_criteria(column: Column, cell: str) -> tuple[Criterion, ...]:
    """Raises UserError, with no address, for a line that cannot be meant as it stands."""
    return _read_cell(column, cell, current_language())


# Readings are in the user's language, so that is part of each cache's key.
@lru_cache(maxsize=100_000)
def _read_cell(column: Column, cell: str, language: Language) -> tuple[Criterion, ...]:
    if column == "promptfoo":
        return (read_expected(cell.strip()),) if cell.strip() else ()
    if column == "expected":
        return (_reference(cell.strip()),) if cell.strip() else ()
    if column == "judge":
        lines = filter(None, map(without_bullet, cell.splitlines()))
        judged = (Criterion(line, column, tr("for the judge"), decider="judge") for line in lines)
        return tuple(for_the_judge(with_weight_and_scale(each)) for each in judged)
    criteria: list[Criterion] = []
    for its_column, line in under_headings(splitting.lines(cell), column):
        criteria += _read_line(its_column, line, language)
    return tuple(criteria)


def _reference(text: str) -> Criterion:
    """A reference may well be a template itself, so a name that is no column is text."""
    criterion = read_reference(text)
    if not names_in(text):
        return criterion
    return template(
        Criterion(text, "expected", ""), lambda row: read_reference(fill(text, row)), strict=False
    )


@lru_cache(maxsize=100_000)
def _read_line(column: Column, line: str, language: Language) -> Sequence[Criterion]:
    if line.isalnum() or re.fullmatch(r'"[^"{]+"', line):  # the commonest lines of all
        return [read_piece(column, line)]
    if words := splitting.WORDS_LABEL.match(line):
        return _read_words(column, words[0], line[words.end() :])
    if column == "must_have" and (json := JSON_WITH_FIELDS.fullmatch(line)):
        fields = re.findall(r"[\w.]*\w", re.sub(AND, ",", json["fields"]))
        return _read_line(column, f"json field: {', '.join(fields)}", language)
    head, tail, check = splitting.split_off_value(line)
    if not tail and (label := _regex_label(line)):
        return [_with_text(each, line) for each in _read_line(column, f"{label} {line}", language)]
    if not head:
        return list(_read_named_value(column, tail, check))
    joint = re.search(rf"(?:({OR})|{AND})\s*$", head) if tail else None
    criteria = [
        criterion
        for part in split(head[: joint.start()] if joint else head, SEPARATOR)
        for criterion in _read_list(column, part, language)
    ]
    if tail:
        last = list(_read_named_value(column, tail, check))
        if joint and joint[1] and criteria:
            first = criteria.pop()
            last[0] = _any_criterion(f"{first.text} {joint[0]}{tail}", [first, last[0]])
        criteria += last
    return criteria or [read_piece(column, f'"{line}"')]  # a lone comma bans commas


def _with_text(criterion: Criterion, text: str) -> Criterion:
    """One with `{{column}}` takes its text from the row."""
    return criterion if criterion.for_case else replace(criterion, text=text)


def _regex_label(line: str) -> str:
    """The check that a pattern with no name before it is plainly meant for."""
    if SLASHED_REGEX.fullmatch(line):
        return "regex:"
    return "re:" if BARE_REGEX.fullmatch(line) else ""


@lru_cache(maxsize=100_000)
def _read_list(column: Column, text: str, language: Language) -> Sequence[Criterion]:
    if text.isalnum():
        return [read_piece(column, text)]
    items = splitting.items(without_bullet(text))
    lists_formats = any(FILE_FORMAT.fullmatch(piece) for _, pieces in items for piece in pieces)

    def read(piece: str) -> Criterion:
        if lists_formats and piece.lower() in ("json", "markdown", "html"):
            return read_words(column, piece)
        return _read_item(column, piece)

    criteria = _read_items(items, read)
    if len(items) == 1 and splitting.may_share_noun(pieces := items[0][1]):
        first = _short_for(read(pieces[0]), f"{pieces[0]} {pieces[1].split()[-1]}")
        criteria = [_any_criterion(items[0][0], [first, read(pieces[1])])]
    if column == "must_have" and CHOICE.fullmatch(text) and not splitting.is_named(items[0][0]):
        return [_choice(text, criteria)]
    is_a_list = len(criteria) > 1 or not text.endswith(("…", "..."))
    if column == "must_not_have" and is_a_list and re.search(splitting.AND_SO_ON, text):
        criteria.append(_others_like_them(text))
    return criteria


def _short_for(word: Criterion, phrase: str) -> Criterion:
    """For a word that may be short for a phrase. Before another noun, a judge is asked."""
    whole, alone = Words(phrase, any_form=True), Words(word.text, any_form=True)

    def test(subject: Subject) -> Finding:
        finding = word.check(subject)
        if not finding.found or whole.search(subject.answer)[1]:
            return finding
        text, spans = alone.search(subject.answer)
        stands_alone = any(NO_NOUN.match(text, end) for _, end in spans)
        return finding if stands_alone else replace(finding, tentative=True)

    return replace(
        word, test=test, decider="judge" if word.decider == "judge" else "rule, then judge"
    )


def _others_like_them(text: str) -> Criterion:
    """A ban that ends in "etc." names more than a search can find."""

    def test(subject: Subject) -> Finding:
        return Finding(False, tr("only the listed words were searched for"), tentative=True)

    return Criterion(text, "must_not_have", tr("description"), True, test, "rule, then judge")


def _choice(text: str, parts: Sequence[Criterion]) -> Criterion:
    """`buy, sell or hold` asks for any of three. `risk, stop or limit` may ask for two things."""
    either = _any_criterion(text, parts)

    def test(subject: Subject) -> Finding:
        finding = either.check(subject)
        is_plain = ", or " in text or is_label(subject.answer)
        if not finding.found or is_plain or all(part.check(subject).found for part in parts):
            return finding
        what = tr(
            '{finding}, but not the rest: write "or" between all if any will do,'
            " or put each demand on its own line",
            finding=finding.evidence,
        )
        return Finding(None, what, finding.quotes)

    return replace(either, test=test, decider="rule, then judge")


def _read_items(
    items: Sequence[tuple[str, list[str]]], read: Callable[[str], Criterion]
) -> list[Criterion]:
    return [
        _any_criterion(item, [read(piece) for piece in pieces]) for item, pieces in items if item
    ]


def _read_item(column: Column, piece: str) -> Criterion:
    """`starts with "Hello"` is clear without its colon. `ends with thanks` is a description."""
    if parts := WITHOUT_COLON.fullmatch(piece):
        name = parts["name"] or parts["short_name"] or parts["verb"]
        value = parts["value"] or parts["word"] or parts["tool"]
        check = names.find_check(names.read_name(name)[0], with_value=True)
        is_idea = parts["word"] and "json" not in name.lower() and classify(value, False) == "idea"
        # `calls {{name}}` and `call "support"` may be about a telephone.
        if check and not is_idea and (check.name != "calls:" or "_" in value):
            return _with_text(next(_read_named_value(column, f"{name}: {value}", check)), piece)
    return read_template(column, piece) if names_in(piece) else read_piece(column, piece)


def _read_words(column: Column, label: str, listed: str) -> list[Criterion]:
    def read(piece: str) -> Criterion:
        if names_in(piece):
            return read_template(column, piece, as_words=True)
        # `words: refund; at most 50 words`
        is_limit = ";" in listed and limits.is_limit(piece)
        return read_piece(column, piece) if is_limit else read_words(column, piece)

    if not listed.strip():
        raise _nothing_follows(label.strip(), tr("stop-loss"))
    if limit := splitting.word_limit(label, listed):
        return [replace(read_piece(column, limit), text=label + listed)]
    criteria = _read_items(splitting.word_items(listed), read)
    return criteria or [read_piece(column, f'"{listed.strip()}"')]


def _nothing_follows(label: str, example: str) -> UserError:
    fix = tr("Write it like: {label} {example}", label=label, example=example)
    return UserError(tr('nothing follows "{label}".', label=label), fix)


def _read_named_value(column: Column, text: str, check: Check | None) -> Iterator[Criterion]:
    if words := splitting.WORDS_LABEL.match(text):
        yield from _read_words(column, words[0], text[words.end() :])
        return
    label, _, value = (part.strip() for part in text.partition(":"))
    negated = names.read_name(label)[1]
    banned = negated or column == "must_not_have"
    if not value:
        raise _nothing_follows(f"{label}:", check.value if check else tr("is polite"))
    if check and _is_description(check, value):
        check, value, banned = None, text, column == "must_not_have"
    if not check:
        judged = Criterion(value, column, tr("description"), banned, decider="judge")
        yield for_the_judge(with_weight_and_scale(judged))
        return
    values = split(value, check.separator) if check.takes == "list" else []
    if any(" " in each and splitting.is_named(each) for each in values):
        values = []  # `json field: a, valid JSON` is refused
    reading = names.negated(check.reading) if negated else check.reading
    for each in values if len(values) > 1 else [value]:
        blank = Criterion(text if each == value else f"{label}: {each}", column, reading, banned)
        if check.name == "python:":
            yield _build(replace(blank, function=each), check, each, NO_ROW)
        elif names_in(each):
            yield template(blank, partial(_build, blank, check, each), not check.is_pattern)
        else:
            yield _build(blank, check, each, NO_ROW)


def _is_description(check: Check, value: str) -> bool:
    """`Python: uses a list comprehension` and `JSON: name, age` only open like a check."""
    if check.name == "json:" and JSON_OUTLINE.fullmatch(value):
        return True
    return check.name in TAKE_NO_PROSE and bool(PROSE.fullmatch(value))


def _build(blank: Criterion, check: Check, value: str, row: Row) -> Criterion:
    assert check.build
    options = split(value, rf"(?:{COMMA})(?:\s+{OR})?|{OR}") if check.takes == "any" else []
    if not (options and all(re.fullmatch(rf"{QUOTED}|{PLACEHOLDER.pattern}", o) for o in options)):
        options = [value]
    test = any_of(*[check.build(option, row) for option in options])
    if validate := check.validate:
        blank = replace(blank, validate=lambda resources: validate(value, resources, row))
    return check.criterion(
        blank, blank.reading, partial(_unsure_if_unreadable, test) if blank.banned else test
    )


def _unsure_if_unreadable(test: Test, subject: Subject) -> Finding:
    """With nothing to look in, a ban is not cleared."""
    finding = test(subject)
    return replace(finding, found=None) if finding.unreadable else finding


def _any_criterion(text: str, options: Sequence[Criterion]) -> Criterion:
    first = options[0]
    if len(options) == 1:
        return first
    banned = first.column == "must_not_have"
    if any(option.for_case for option in options):

        def for_case(case: Case) -> Criterion:
            filled = [option.filled(case) for option in options]
            return _any_criterion(fill(text, row_of(case, text)), filled)

        return replace(first, text=text, for_case=for_case)
    if any(option.banned != banned for option in options):
        return Criterion(text, first.column, tr("description"), banned, decider="judge")

    def validate(resources: Resources) -> None:
        for option in options:
            if option.validate:
                option.validate(resources)

    every = (reading for each in options for reading in each.alternatives or [each.reading])
    readings = tuple(dict.fromkeys(every))
    return Criterion(
        text,
        first.column,
        tr("any of: {readings}", readings=", ".join(readings)),
        banned,
        (any_of if banned else first_found)(*(option.check for option in options)),
        latest_decider(options),
        reads_input=any(option.reads_input for option in options),
        bare_words=any(option.bare_words for option in options),
        is_slow=any(option.is_slow for option in options),
        validate=validate,
        alternatives=readings,
        function=next(filter(None, (option.function for option in options)), ""),
    )
