"""What one piece of a cell means: quoted words, a value, a named check, or bare words.

Quotes mean these words. Without quotes the meaning counts, and a rule says only what it knows.
"""

import re
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from csv_evals.checks import grounding, in_words, limits, names, splitting, typos, values
from csv_evals.checks.bare_words import BareWords, unsure
from csv_evals.checks.criterion import Criterion, Decider, Finding, Subject, Test, any_of
from csv_evals.checks.features import Private
from csv_evals.checks.ideas import Kind, classify
from csv_evals.checks.judge_lines import with_weight_and_scale
from csv_evals.checks.labelled import with_label
from csv_evals.checks.language import find_language
from csv_evals.checks.lengths import list_items
from csv_evals.checks.normalize import fold
from csv_evals.checks.patterns import lazy
from csv_evals.checks.separators import QUOTED, masked, unquoted
from csv_evals.checks.words import Words, places
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr, translatable
from csv_evals.records import Column

READINGS: dict[Kind, tuple[str, Decider]] = {
    "name": (translatable("name"), "rule"),
    "stock phrase": (translatable("words in any form"), "rule, then judge"),
    "words": (translatable("words in any form"), "rule, then judge"),
    "idea": (translatable("idea"), "judge"),
    "description": (translatable("description"), "judge"),
}
# What may join a list's items, or the words of one term: `buy/sell`, `risk/reward`.
JOINT = lazy(r"(?i) (?:and|и|&) | ?[/\\+] ?|(?<=\w{3})\. |(?<=\d{4}) (?=\d{4})")
NO_LIST = lazy(r"://|\.\w+/|^/|\b(?:USD[TC]?|EUR|RUB|GBP|JPY|CHF|CNY|BTC|ETH)\b")
# A ban errs on the wide side, so `any guarantees` is about its last word too.
ARTICLE = lazy(r"^an? (?!lot|bit|few)(?=[^\W\d])")
BAN_ARTICLE = lazy(r"(?i)^(?:an?(?! lot| bit| few)|the|any|люб\w\w|никак\w+) (?=[^\W\d])")
# Section 4.1 is not section 4.10.
NUMBERING = lazy(r"(?i)(?:version|section|clause|python|ios|android|версия|пункт|раздел) \d+\.\d+$")
IN_DIGITS = {"noon": "12 pm", "midday": "12 pm", "полдень": "12 pm", "midnight": "12 am"}
IN_DIGITS |= {"полночь": "12 am", "полчаса": "30 минут", "half an hour": "30 minutes"}
IN_DIGITS |= {"сутки": "24 часа", "полгода": "6 месяцев"}
DENIAL = lazy(r"(?i)(?:\b(?:not|no longer|instead of|не|вместо)|n['’]t)(?: on| at| в)? \**$")
HOURS_AND_MINUTES = lazy(r"(\d\d?) ?[hч] ?(\d\d?) ?[mм]")  # alone, 30m would be 30 million
PLURAL_IN_BRACKETS = lazy(r"(?<=\w)\((?:e?s|[а-я]{1,3})\)")
SAID_TO_BE_WORDS = lazy(
    r"(?i)(?:(?:the )?(?:exact |точн\w+ )?(?:words?|phrases?|text|wording|verbatim|дословно"
    rf"|слов[оа]?|фраз[ауы]?|текст|формулировка):? +(?=(?:{QUOTED})$)"
    r"|(?!(?:the word|слово) \S+ (?:\S+ \S|anywhere|itself|once|twice|нигде|вообще|дважды))"
    r"(?:the (?:words?|phrase) (?!of )|(?:слово|фраза) (?!\w+(?:ости|ки|ия)$)))"
    rf"(?!(?:{QUOTED}).)(.+)"  # with a remark after the quotes, it is a description
)
IN_ANY_FORM = lazy(
    rf"(?i)(?:(?:(?:the )?word |слово )({QUOTED}|\w+)|({QUOTED})),? "
    r"\(?(?:in any form|anywhere|в любо[йм] (?:форме|падеже))\)?"
)
VERBATIM = lazy(rf"(?i)({QUOTED}),? \(?(?:word for word|verbatim|дословно|слово в слово)\)?")
# In `must_not_have`, these are the author's rule and not the thing that is banned.
UPPER_LIMIT = lazy(r"(?i)\b(?:max|maximum|limit|keep|stay|up to|до|макс|максимум|лимит)\b(?!.*:)")
# And these may be either.
RULE_OR_FAULT = lazy(
    r"(?i)(?:an? )?(?:answer|reply|response|ответ) (?:without|with no|без) .+|.+ only|только на .+"
)


def read_piece(column: Column, piece: str) -> Criterion:
    blank = Criterion(piece, column, "", banned=column == "must_not_have")
    text = _without_full_stop(piece)
    return _literal(blank, text) or _named_check(blank, text) or _by_meaning(blank, text)


def read_words(column: Column, piece: str) -> Criterion:
    """An item after `words:`. It is never a check's name or an idea, and never in doubt."""
    blank = Criterion(piece, column, "", banned=column == "must_not_have")
    text = _without_full_stop(piece)
    return _literal(blank, text) or _any_form(blank, text)


def _without_full_stop(piece: str) -> str:
    return piece.rstrip(".!:") if any(map(str.isalnum, piece)) else piece


def _any_form(blank: Criterion, text: str) -> Criterion:
    words = Words(PLURAL_IN_BRACKETS.sub("", text), any_form=True)
    return replace(blank, reading=tr("these words in any form"), test=words)


def said_to_be_words(text: str) -> str:
    """The words of `the word risk`, or nothing."""
    return said[1] if (said := SAID_TO_BE_WORDS.fullmatch(text)) else ""


def _literal(blank: Criterion, text: str) -> Criterion | None:
    """Quoted words, words that are called so, or a value."""
    if said := said_to_be_words(text):
        return _literal(blank, said) or _any_form(blank, said)
    if any_form := IN_ANY_FORM.fullmatch(text):
        return _any_form(blank, unquoted(any_form[1] or any_form[2]))
    if verbatim := VERBATIM.fullmatch(text):
        return _literal(blank, verbatim[1])
    if (words := unquoted(text)) != text:
        if not words.strip():
            raise UserError(
                tr("there is nothing between the quotes."), tr("Write the words to look for.")
            )
        exact = Words(re.sub(r"(?<=\w),$", "", words.strip()))
        return replace(blank, reading=tr("exact words"), test=exact)
    if re.match(r"""["«“„](?!.*["»”“])""", text):
        fix = tr("Close it on the same line.")
        raise UserError(tr("the quote in {text} is never closed.", text=shorten(text)), fix)
    if re.fullmatch(r"[1-9][0-9]{0,6}", text):
        test = in_words.or_in_words(partial(grounding.has_number, text), text, in_words.numbers)
        return replace(blank, reading=tr("number"), test=partial(_unless_denied, test))
    if ("±" in text or "+/-" in text) and grounding.is_number(re.split(r" ?(?:±|\+/-)", text)[0]):
        return replace(blank, reading=tr("number"), test=grounding.number_within(text))
    if not any(map(str.isalnum, text)):
        return replace(blank, reading=tr("exact words"), test=Words(text))
    if text.lower() in IN_DIGITS and (value := values.whole_value(IN_DIGITS[text.lower()])):
        return replace(blank, reading=value.reading, test=any_of(Words(text, True), value.test))
    if (hours := HOURS_AND_MINUTES.fullmatch(text)) and (
        value := values.whole_value(f"{hours[1]} h {hours[2]} min")
    ):
        return replace(blank, reading=value.reading, test=any_of(Words(text), value.test))
    if value := values.whole_value(text):
        return replace(blank, reading=value.reading, test=partial(_unless_denied, value.test))
    return None


def _unless_denied(test: Test, subject: Subject) -> Finding:
    """An answer that says "not 30 days but 14" has the value, and does not give it."""
    finding, answer = test(subject), subject.answer
    starts = [at for quote in finding.quotes if finding.found for at in places(quote, answer)]
    if not (starts and all(DENIAL.search(answer, max(at - 16, 0), at) for at in starts)):
        return finding
    why = translatable('the answer has "{words}", but in a sentence that negates or refuses it')
    return unsure(tr(why, words=shorten(finding.quotes[0])), finding.quotes)


def _named_check(blank: Criterion, text: str) -> Criterion | None:
    name, negated = names.read_name(text)
    if negated and blank.banned and re.match("(?i)does|не содержит", text):
        return by_kind(blank, text, "description")  # a rule, or the fault itself?
    if blank.banned and RULE_OR_FAULT.fullmatch(text) and (negated or find_language(fold(text))):
        return by_kind(blank, text, "description")
    banned = blank.banned or negated
    if opposite := names.opposite(name):
        name, banned = opposite, not banned
        negated = banned
    named = replace(blank, banned=banned)
    if check := names.find_check(name):
        reading = names.negated(check.reading) if negated else check.reading
        return check.criterion(named, reading, check.test)
    if negated and (limit := limits.find_limit(text, opposite=True)):
        return replace(blank, banned=False, reading=limit.reading, test=limit.test)
    if limit := limits.find_limit(text):
        if not negated and UPPER_LIMIT.search(text) and not re.search(r"\d (?:to|до) \d", text):
            named = replace(named, banned=False)
        return replace(
            named,
            reading=names.negated(limit.reading) if negated else limit.reading,
            test=limit.test,
        )
    if feature := names.find_feature(name):
        reading = names.negated(tr(feature.name)) if negated else tr(feature.name)
        if not isinstance(feature, Private):
            return replace(named, reading=reading, test=feature)
        test = feature if negated else any_of(feature, _mention_of(text, banned))
        return replace(named, reading=reading, test=test, decider="rule, then judge")
    if language := find_language(fold(text)):
        return replace(blank, reading=language[0], test=language[1])
    checks, others = names.find_invented(text)
    if checks:
        tests = [check.test for check in checks if check.test]
        tests += [BareWords(f"invented {noun}", "description", True) for noun in others]
        reading = tr(" or ").join([check.reading for check in checks] + others)
        reading = names.negated(reading) if negated else reading
        return checks[0].criterion(named, reading, any_of(*tests))
    typos.refuse_typos(text)
    return None


def _mention_of(text: str, banned: bool) -> Test:
    """`email` may mean the word. An answer that says "phone number" may not give one."""
    words = BareWords(text, "stock phrase", banned)

    def test(subject: Subject) -> Finding:
        finding = words(subject)
        if finding.found and " " in text:
            return unsure(
                tr('the answer says "{quote}", but gives none', quote=finding.quotes[0]),
                finding.quotes,
            )
        return replace(finding, tentative=True) if finding.found else Finding(False, "")

    return test


def _by_meaning(blank: Criterion, text: str) -> Criterion:
    judged = replace(blank, reading=tr("description"), decider="judge")
    if (weighed := with_weight_and_scale(judged)) != judged:
        return weighed
    if splitting.QUALIFIED.search(masked(text)):
        return by_kind(blank, text, "description")
    if rule := _forbidding(blank, text) or _mentioning(blank, text):
        return rule
    words = (BAN_ARTICLE if blank.banned else ARTICLE).sub("", text)
    words = re.sub(r"(?<=\w)\?$", "", PLURAL_IN_BRACKETS.sub("", words))
    if re.search(rf"(?<!\w)(?:{QUOTED})| \(", text):
        return by_kind(blank, text, "description")
    kind = classify(words, blank.banned)
    value = values.find_value(words) if kind != "stock phrase" else None
    if value and len(words.split()) <= 5 and not names.read_name(words)[1]:
        return _with_number(blank, words, value, kind)
    criterion = by_kind(blank, words, kind)
    parts = JOINT.split(words)
    are_words = all(len(part) > 2 or part.lower() in ("no", "да", "ип") for part in parts)
    is_pair = len(parts) > 1 and are_words and not NO_LIST.search(words)
    if is_pair and criterion.test and criterion.decider != "judge":
        apart = partial(_has_parts, words, [read_piece(blank.column, part) for part in parts])
        return replace(criterion, test=any_of(criterion.test, apart), decider="rule, then judge")
    return criterion


def by_kind(blank: Criterion, words: str, kind: Kind) -> Criterion:
    reading, decider = READINGS[kind]
    test = BareWords(words, kind, blank.banned)
    decider = "rule, then judge" if test.asks_for_shorthand else decider
    is_words = kind in ("words", "stock phrase")
    return replace(blank, reading=tr(reading), test=test, decider=decider, bare_words=is_words)


def _with_number(blank: Criterion, text: str, value: values.Value, kind: Kind) -> Criterion:
    if NUMBERING.match(text):
        return by_kind(blank, text, "words")
    if values.is_bound(text, blank.banned):
        return by_kind(blank, text, "description")
    if value.is_count and (kind == "idea" or not value.start):
        counted = by_kind(blank, text, "idea")
        return replace(counted, test=partial(_has_count, counted, value))
    if kind == "description" and len(text[: value.start].split() + text[value.end :].split()) > 1:
        return by_kind(blank, text, kind)
    test = with_label(text, value, blank.banned)
    return replace(
        blank,
        reading=tr("words and a {reading}", reading=value.reading),
        test=test,
        decider="rule, then judge",
    )


def _has_count(idea: Criterion, count: values.Value, subject: Subject) -> Finding:
    """An answer that announces "3 scenarios" may go on to list two."""
    finding, items = idea.check(subject), list_items(subject.answer)
    if finding.found and items and not count.test(Subject(str(len(items)))).found:
        return unsure(
            tr("{finding}, but its list has {n}", finding=finding.evidence, n=len(items)),
            finding.quotes,
        )
    return finding


def _has_parts(text: str, parts: Sequence[Criterion], subject: Subject) -> Finding:
    """Nobody can say if `buy and sell` is one term or two, so where it matters it is left open."""
    findings = [part.check(subject) for part in parts]
    hits = [finding for finding in findings if finding.found is not False]
    is_choice = "/" in text and "/" not in subject.answer and is_label(subject.answer)
    if is_choice and (chosen := [each for each in hits if each.found]):
        return chosen[0]
    if hits and (parts[0].banned or "/" in text or len(hits) == len(parts)):
        what = tr(
            'the answer may have parts of "{text}", but not the whole:'
            " quote it if it is one term, or use commas if it is a list",
            text=text,
        )
        quotes = tuple(quote for hit in hits for quote in hit.quotes)
        return Finding(None, what, quotes)
    return Finding(False, "", tentative=bool(hits))


def is_label(answer: str) -> bool:
    """Whether an answer is so short that a list in its criterion is a choice: `Signal: SELL`."""
    return len(answer.split(maxsplit=3)) <= 3


def _mentioning(blank: Criterion, text: str) -> Criterion | None:
    """`must say "Thanks"`, `mentions NVDA`, `упоминает риск`."""
    rule = splitting.MENTIONING.fullmatch(text)
    if not rule or classify(text, blank.banned) in ("name", "stock phrase", "words"):
        return None
    thing = read_thing(blank, rule["thing"])
    return None if isinstance(thing.test, BareWords) and thing.test.kind == "description" else thing


def _forbidding(blank: Criterion, text: str) -> Criterion | None:
    """`don't mention Trello`, `без «увы»`, `без воды`: in either column, a ban."""
    rule = splitting.FORBIDDING.fullmatch(text)
    if not rule or classify(text, blank.banned) == "stock phrase":
        return None
    ban = replace(blank, banned=True)
    things = [read_thing(ban, each) for each in splitting.alternatives(rule["thing"])]
    is_certain = all(thing.decider == "rule" for thing in things)
    # `no data` and a banned `без риска` are things that an answer says, as often as rules.
    may_be_said = not rule["verb"] and not is_certain
    if not things or (blank.banned and (may_be_said or re.match("(?i)does|не содержит", text))):
        return by_kind(blank, text, "description")
    first = text[: rule.start("thing")] + splitting.alternatives(rule["thing"])[0]
    said = BareWords(first, "description", blank.banned)
    names_idea = any(thing.decider == "judge" for thing in things)
    if may_be_said and (rule["there_is_no"] or (rule["no"] and names_idea)):
        return replace(by_kind(blank, text, "description"), test=said)
    readings = dict.fromkeys(thing.reading for thing in things)
    forbidden = any_of(*(thing.check for thing in things))

    def test(subject: Subject) -> Finding:
        if may_be_said and (finding := said(subject)).found:
            return replace(finding, found=False)
        finding = forbidden(subject)
        if finding.found is None and not finding.quotes:
            return unsure(
                tr('"{text}" needs a judge or a person, as it names an idea', text=shorten(text))
            )
        return finding

    return replace(
        ban,
        reading=tr("none of: {readings}", readings=", ".join(readings)),
        test=test,
        decider=latest_decider(things),
        reads_input=any(thing.reads_input for thing in things),
    )


def read_thing(blank: Criterion, text: str) -> Criterion:
    """What a rule says to mention or to leave out. Unless it is quoted, other words may do."""
    if known := _literal(blank, re.sub(r"^(?:слова|word) (?=\S+$)", "the word ", text)):
        return known
    if splitting.is_named(text) or names.find_feature(names.read_name(text)[0]):
        return _named_check(blank, text) or by_kind(blank, text, "description")
    words = BAN_ARTICLE.sub("", text)
    looser: dict[Kind, Kind] = {"name": "words", "words": "idea"}
    kind = "idea" if JOINT.search(words) else classify(words, blank.banned)
    return by_kind(blank, words, looser.get(kind, kind))


def latest_decider(criteria: Sequence[Criterion]) -> Decider:
    """Of a criterion that is made of these."""
    deciders = {criterion.decider for criterion in criteria}
    return deciders.pop() if len(deciders) == 1 else "rule, then judge"
