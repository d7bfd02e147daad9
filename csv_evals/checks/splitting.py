"""How a criteria cell is cut: into lines, the lines into lists, the lists into alternatives."""

import re
from collections.abc import Sequence
from functools import lru_cache

from csv_evals.checks import limits, names, values
from csv_evals.checks.catalog import INVENTED, Check
from csv_evals.checks.forms import parses
from csv_evals.checks.ideas import MOST_BARE_WORDS, classify, ends_in_its_noun
from csv_evals.checks.language import find_language
from csv_evals.checks.normalize import fold
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import PLACEHOLDER
from csv_evals.checks.separators import AND, COMMA, OR, QUOTED, masked, split, unquoted

DOTS = "•·▪◦‣●○■"
BULLET = lazy(
    rf"^\s*(?:(?:[-–—*+]|\d{{1,2}}[.)]|[a-zа-я]\)|\[[ xX]?\]|[❌✅🚫⛔✗✘→]\ufe0f?)\s+(?=\S)"
    rf"|[{DOTS}✓✔☐]\s*|[-–—](?=[^\W\d]|[\"«“])|[-–—]\s*$)*"
)
SEPARATOR = rf"(?<!\b(?i:tl));|[|；\t]|\s[{DOTS}]"
NEXT_ITEM = r",? +\d[.)] "
# The comma of "buy, sell, or hold" parts nothing, nor does one that opens a clause.
LIST_COMMA = (
    rf"(?:{COMMA})(?!\s+(?:(?:or|или|либо|that|which|что|чтобы|если|котор\w+) |max$))(?:\s+{AND})?"
)
ANY_OF = (
    r"(?:at least )?(?:one|any|either) of(?: the following| these)?:|either:"
    r"|(?:хотя бы )?(?:одн[оа]|один|люб(?:ое|ой|ая)) из(?: \w+)?:"
)
ANY_WILL_DO = lazy(
    r"(?i)(?: \(| [—–-] )(?:any(?: one)?|either|at least one|(?:хотя бы )?(?:одн[оа]|один)(?: из)?"
    r"|люб(?:ое|ой|ая))(?: of (?:them|these)| них)?\)?$"
)
# What follows one of these qualifies the criterion, and is no list of its own.
QUALIFIED = lazy(
    r"(?i)[\w\0],? (?:except(?:ion:)?|other than|apart from|кроме|исключение:|за исключением) "
    r"|^(?:if|when|если|когда) [^:]+: "
    r"|\w, (?:e\.g\.|such as|например)"
)
AND_SO_ON = r"(?:,? (?:etc\.?|and so on|и т\. ?[дп]\.?|и др\.?)|(?:(?<=\w)|, )(?:…|\.\.\.))$"
LIST_WRAPPING = lazy(
    r"(?i)^(?:(?:i?contains|includes|содержит|например):"
    rf"|{ANY_OF}|e\.g\.,?|(?:either|либо|или) (?=.* (?:or|либо|или) )) *"
    rf"|{AND_SO_ON}"
)
WORDS_LABEL = lazy(
    r"(?i)(?:the )?(?:words?|phrases?|key ?words?|(?:ключев\w\w )?слов[оа]|фраз[аы]) ?: *(?![<>≤≥])"
)
SUBJECT = r"(?:(?:the )?(?:answer|reply|response|output)|it|ответ|в ответе) "
SAYING = (
    r"(?:say|mention|contain|include|use|name|state|write|cite)s?|(?:mention|use)s? of|mentioning"
    r"|saying|using|упомина\w+|упомяну\w+|содерж[аи]т\w*|говори\w*|сказа(?:ть|но)|писать|написано"
    r"|использ\w+|употребл\w+|называ\w+|назва(?:ть|н[аоы]?)|указыва\w+|указа(?:ть|н[аоы]?)"
)
MENTIONING = lazy(
    rf"(?i)(?:{SUBJECT})?(?:(?:must|should|has to|needs to|always|долж\w+|нужно|обязательно) )?"
    rf"(?:{SAYING}|есть|быть)(?: the following:|:)? (?:об? |про )?(?P<thing>.+)"
)
FORBIDDING = lazy(
    rf"(?i)(?:{SUBJECT})?(?:(?P<verb>(?:{names.NO}) (?:{SAYING})|avoids?|избега\w+"
    r"|none of(?: these)?(?=:)|ни одно\w* из(?=:))"
    r"|without|без|(?P<no>no|никаких)|(?P<there_is_no>нет))"
    r":? (?:об? |про )?(?!or |или )(?P<thing>.+)"
)
NAME = lazy(rf"(?:^|{SEPARATOR}|,|{OR}|{AND})(?=\s*([^\W\d][\w ,-]{{0,40}}):(?!//))")
# `just yes or no` is about the whole answer, where `yes or no` asks for either word.
NOTHING_BUT = lazy(
    r"(?i)(?=.* (?:or|или|либо) )(?:(?:\w+ )?(?:just|only|strictly|только|строго) .+|.+ only\.?)"
)
# After `no links,` or `invented prices,` these can only be more of the same.
UNWANTED = lazy(
    r"(?i)prices|dates|links|urls|numbers|questions|emojis?|markdown|hashtags|headings|bold|html"
    r"|exclamation (?:marks|points)|цен|дат|ссылок|чисел|цифр|эмодзи|смайл\w*ов|х[эе]штегов"
    r"|списков|таблиц|заголовков|вопросов"
)
NUMBER = r"\d+(?:[.,]\d+)?"
NUMBERED_CHOICE = lazy(
    r"(?P<label>(?:[^\W\d]+ ){0,2}(?P<currency>[$€£])?)"
    rf"(?P<numbers>{NUMBER}(?:, {NUMBER})*,?(?: (?:or|или) {NUMBER})+)"
    r"(?P<unit> ?[%₽]|(?: (?!or |или )[^\W\d]+){0,2})\.?"
)
ARTICLE = lazy(r"(?i)(?:an?|the) ")
# So that the words of a list after it may complete it: `advice to buy, sell or hold`.
LEADS_ON = lazy(r" (?:to|on|about|of|for|об?|про|по|на) |ть$")
TWO_WORDS = lazy(r"[^\W\d]+ [^\W\d]+")
NOUN_ENDING = lazy(r"(?:ity|ness|[^su]s)$")
INVENTABLE = lazy(
    r"(?i)facts|news|data|sources|levels|quotes|events|(?:факт|новост|данн|источник|уровн)\w{1,2}"
)


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()


def lines(cell: str) -> list[str]:
    """A query or a schema that was pasted over several lines stays whole."""
    first, _, rest = cell.strip().partition("\n")
    if rest and WORDS_LABEL.fullmatch(first.strip()):
        return as_words(rest).splitlines()
    found: list[str] = []
    runs_on = previous = ""
    for line in filter(str.strip, cell.splitlines()):
        pieces, check = _cut_line(line)
        is_broken = runs_on and not check and re.search(runs_on, f"{previous[-20:]}\n{line}")
        if is_broken and not is_named(without_bullet(line)):
            found[-1] += "\n" + line
        elif pieces:
            found += pieces
            runs_on = check.runs_on if check else ""
        previous = line.rstrip()
    return found


@lru_cache(maxsize=10_000)  # the cells of a column often differ in one line alone
def _cut_line(line: str) -> tuple[list[str], Check | None]:
    """The line without its bullet, or the items of `1. this 2. that`; and its `name:` check."""
    bare = without_bullet(line)
    check = split_off_value(bare)[2]
    if not check and line.startswith(("1. ", "1) ")):
        return split(bare, NEXT_ITEM), None
    return [bare] if bare else [], check


def as_words(cell: str) -> str:
    """A keyword column's cell, as it would be typed in `must_have`."""
    bare = filter(None, map(without_bullet, cell.splitlines()))
    return "\n".join(line if WORDS_LABEL.match(line) else _labelled(line) for line in bare)


def _labelled(words: str) -> str:
    return f"keywords: {words}" if word_limit("words:", words) else f"words: {words}"


def word_limit(label: str, value: str) -> str:
    """`under 100 words` for `Words: under 100`. Empty if the value is words to find."""
    unit = {"words": "words", "слова": "слов"}.get(label.strip(": ").lower())
    if not unit or not re.search(r"\d", value) or value.strip(" .").isdigit():
        return ""
    limit = f"{value.strip(' .')} {unit}"
    return limit if limits.is_limit(limit) else ""


@lru_cache(maxsize=10_000)
def split_off_value(line: str) -> tuple[str, str, Check | None]:
    """What comes before the line's `name: value`, that part, and its check if it has one."""
    if ":" in line:
        for place in NAME.finditer(masked(line)):
            name = names.read_name(place[1])[0]
            check = names.find_check(name, with_value=True)
            if place[1] in ("Re", "RE"):
                continue  # the subject of a reply
            if place[1].lower() in ("call", "вызов") and "_" not in line[place.end(1) :]:
                continue  # `Call: 555-0100`, or a trader's `call: buy`
            if check or name in names.JUDGE_NAMES or WORDS_LABEL.match(line, place.start(1)):
                return line[: place.start(1)], line[place.start(1) :], check
    return line, "", None


def items(typed: str) -> list[tuple[str, list[str]]]:
    """Each criterion of a list, with its alternatives. Every piece must be able to stand alone."""
    text = LIST_WRAPPING.sub("", ANY_WILL_DO.sub("", typed)) or typed
    if QUALIFIED.search(masked(text)):
        return [(text, [text])]
    if re.fullmatch(r"""\[["'«“].+\]|[(\[](?=.*?\D,)[^()\[\]]+[)\]]""", text):
        text = text[1:-1]
    if options := _with_shared_label(text):
        return [(text, options)]
    listed = _with_shared_prefix(text)
    if not listed and _is_one_rule(text):
        return [(text, [text])]
    listed = listed or split(text, LIST_COMMA)
    groups = [
        (item, [item] if is_named(item) else [each.rstrip(",") for each in split(item, OR)])
        for item in listed
    ]
    pieces = [piece for _, options in groups for piece in options]
    if not all(map(_stands_alone, pieces)):
        return [(text, [text])]
    if len(groups) > 1 and len(groups[-1][1]) == 2 and _share_words(pieces, is_list=True):
        return [(text, [text])]
    # With `or` between all of three, each stands alone.
    groups = [
        (item, [item] if len(options) == 2 and _share_words(options) else options)
        for item, options in groups
    ]
    pieces = [piece for _, options in groups for piece in options]
    if pieces and (re.match(ANY_OF, typed, re.IGNORECASE) or ANY_WILL_DO.search(typed)):
        return [(typed, pieces)]
    found = []
    for item, options in groups:
        parts = _joined_by_and(item) if len(options) < 2 else []
        found += [(part, [part]) for part in parts] or [(item, options or [item])]
    return found


def word_items(listed: str) -> list[tuple[str, list[str]]]:
    """Each item after `words:`, with its alternatives. A phrase may be of any length."""
    text = LIST_WRAPPING.sub("", listed.strip()) or listed
    is_exported = re.fullmatch(r"\[.+\]", text)
    pieces = split(
        text[1:-1] if is_exported else text, rf"{SEPARATOR}|{LIST_COMMA}|(?<=\0)\s+(?=\0)"
    )
    if is_exported and "{{" not in text:
        # The quotes of ['refund', '30 days'] are a program's, and do not ask for exact words.
        return [(item, [item]) for item in filter(str.strip, map(unquoted, pieces))]
    return [(item, [each.rstrip(",") for each in split(item, OR)] or [item]) for item in pieces]


def alternatives(things: str) -> list[str]:
    """What one rule forbids: `Asana, Trello or Jira`."""
    return split(things, rf"(?:{COMMA})(?:\s+(?:{OR}|{AND}))?|{OR}|{AND}|(?<=\s)(?:nor|ни)\s")


def _is_one_rule(text: str) -> bool:
    """Whether the first word bears on the whole list, as in `don't mention Asana, Trello`."""
    checks, others = names.find_invented(text)
    if (checks and not others) or NOTHING_BUT.fullmatch(text):
        return True
    rule = FORBIDDING.fullmatch(text)
    later = alternatives(rule["thing"])[1:] if rule else []
    if not (rule and later) or any(names.read_name(piece)[1] for piece in later):
        return False
    if len(split(text, OR)) > 1:
        return True
    if any(map(is_named, later)):
        return False  # `no links, a date` asks for a date
    are_words = not rule["no"] and all(re.fullmatch(QUOTED, piece) for piece in later)
    return bool(rule["verb"]) or are_words or all(map(_is_genitive, later))


def _share_words(options: list[str], is_list: bool = False) -> bool:
    """`medical or legal advice` and `advice to buy or sell` each name one thing."""
    first, last = options[0], options[-1]
    if all(map(_may_qualify, options[:-1])) and _is_phrase(last):
        return not ARTICLE.match(last) and ends_in_its_noun(last)
    leads_on = not is_list or LEADS_ON.search(first)
    are_words = all(each.islower() and _is_one_word(each) for each in options[1:])
    return bool(leads_on) and are_words and _is_phrase(first)


def may_share_noun(options: Sequence[str]) -> bool:
    """`business or first class` is of two classes. `refund or store credit` only looks so."""
    if len(options) != 2 or not TWO_WORDS.fullmatch(options[1]) or is_named(options[1]):
        return False
    may_qualify = _is_one_word(options[0]) if options[0].isascii() else _may_qualify(options[0])
    return may_qualify and not ARTICLE.match(options[1])


def _is_phrase(piece: str) -> bool:
    """Of several words, that an answer can say in others."""
    bare = ARTICLE.sub("", piece)
    if " " not in bare or masked(piece) != piece or is_named(piece) or MENTIONING.fullmatch(piece):
        return False
    is_checked = names.find_feature(names.read_name(piece)[0]) or re.search(r"\d", piece)
    return not is_checked and classify(bare, True) in ("idea", "description")


def _is_one_word(piece: str) -> bool:
    is_checked = is_named(piece) or names.find_feature(names.key(piece))
    return piece.isalpha() and piece[1:].islower() and not is_checked


def _may_qualify(piece: str) -> bool:
    """Whether it may stand before a noun: `medical` and `buy`, but not `volatility`."""
    if not _is_one_word(piece) or classify(piece, False) == "name":
        return False
    if piece.isascii():
        return not NOUN_ENDING.search(piece)
    return any(parse.tag.POS in ("ADJF", "PRTF") for parse in parses(piece.lower()))


def _is_genitive(piece: str) -> bool:
    """The case that `без` and `нет` take: `без воды, канцелярита`."""
    words = re.findall(r"^[а-яё]+\b", piece.lower())
    return any("gent" in parse.tag for word in words for parse in parses(word))


def _with_shared_prefix(text: str) -> list[str]:
    """In `invented prices, dates or links` and `no links or dates`, it belongs to each."""
    invented = INVENTED.replace("/", "|")
    no = rf"(?:{names.NO}|никаких) "
    parts = re.fullmatch(rf"(?i)((?:{no})?(?:{invented}) |{no})(.+)", text)
    if not parts:
        return []
    nouns = split(parts[2].rstrip("."), rf"(?:{COMMA}|/)(?:\s+(?:{OR}|{AND}))?|{OR}|{AND}")
    invents = not re.fullmatch(no, parts[1], re.IGNORECASE)
    ideas = [noun for noun in nouns if invents and INVENTABLE.fullmatch(noun)]
    is_unwanted = [noun in ideas or bool(UNWANTED.fullmatch(noun)) for noun in nouns[1:]]
    more_of_it = all(is_unwanted) or (is_unwanted[-1] and all(n.endswith("s") for n in nouns[1:]))
    joined = invents and "," not in text and not any(" " in noun for noun in nouns)
    if not (more_of_it or joined or re.search(f"{OR}|/", text)):
        return []  # `no links, a date` asks for a date
    shared = {noun: noun if names.read_name(noun)[1] else parts[1] + noun for noun in nouns}
    fit = len(nouns) > 1 and all(noun in ideas or is_named(shared[noun]) for noun in nouns)
    return list(shared.values()) if fit else []


def _with_shared_label(text: str) -> list[str]:
    """In `Terminal 1 or 2` and `2 or 3 days`, the words belong to each number."""
    parts = NUMBERED_CHOICE.fullmatch(text)
    if not parts or is_named(text) or (parts["currency"] and parts["unit"]):  # `$5 or 10%`
        return []
    label, unit = parts["label"], parts["unit"]
    numbers = re.findall(NUMBER, parts["numbers"])
    first, *_, last = (float(each.replace(",", ".")) for each in numbers)
    are_alike = first < last <= max(first, 1) * 10
    return [label + each + unit for each in numbers] if are_alike and (label or unit) else []


def _joined_by_and(piece: str) -> list[str]:
    """The parts of `a date and a link` or `"buy" "sell"`, but not of `terms and conditions`."""
    parts = split(f" {piece}", rf"{AND}|(?<=\0)[\s/]+(?=\0)")
    things = list(parts)
    if parts and (rule := MENTIONING.fullmatch(parts[0])):
        things[0] = rule["thing"]  # `must say "yes" and "thanks"`
    has_and = re.search(AND, piece)  # `{{first}} {{last}}` is one name
    are_separate = all(
        re.fullmatch(QUOTED, thing) or is_named(thing) or (has_and and PLACEHOLDER.fullmatch(thing))
        for thing in things
    )
    return parts if are_separate and parts != [piece] else []


def is_named(piece: str) -> bool:
    piece = PLACEHOLDER.sub("2", piece)  # `at most {{limit}} words`
    name, negated = names.read_name(piece)
    return bool(
        names.find_check(names.opposite(name) or name)
        or limits.is_limit(piece)
        or (negated and names.find_feature(name))
    )


def _stands_alone(piece: str) -> bool:
    if len(masked(piece).split()) <= MOST_BARE_WORDS or is_named(piece) or _joined_by_and(piece):
        return True
    if names.find_feature(names.read_name(piece)[0]) or find_language(fold(piece)):
        return True
    value = values.find_value(piece)
    if value and not value.start and value.end >= len(piece.rstrip(".")):
        return True
    return classify(piece, False) != "description"
