"""Tests for words without quotes, where the meaning counts and so a rule may be unsure."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from csv_evals.checks import lexicon, negation, ranges, spelling
from csv_evals.checks.criterion import Finding, Subject, has, lacks
from csv_evals.checks.forms import is_homonym, parses
from csv_evals.checks.ideas import Kind, spellings
from csv_evals.checks.normalize import fold, folded_answer
from csv_evals.checks.patterns import lazy
from csv_evals.checks.scripts import in_other_script
from csv_evals.checks.words import ADDRESS, Span, Words, found_at
from csv_evals.display import shorten
from csv_evals.language import tr, translatable
from csv_evals.sheets.date_names import MONTHS, WEEKDAYS

# Without one of these endings, a long word is the stem of its relatives: volatility, volatile.
DERIVATION = lazy(
    r"(?<=\w{5})(?:ity|ness|ment|[ae]nc[ey]|l?ation|ption|(?<=\w{6})(?:ion|al|ly|e|y)"
    r"|н?ост[ьи]|[ае]ни[еяй]|аци[яи]|и[яи]|н(?:ый|ая|ое|ые|о)|ировать|[аи]ться|к?а|ки)$"
)
ENGLISH_SUFFIXES = ("ion", "ation", "lation", "ment", "ish")
CONTRACTIONS = {
    "cannot": "can't",
    "will not": "won't",
    "do not": "don't",
    "does not": "doesn't",
    "is not": "isn't",
    "i am": "i'm",
    "it is": "it's",
}
FORMATS = {"csv", "tsv", "xml", "yaml", "yml", "toml", "latex", "svg"}
FORMATS |= {"sql", "python", "javascript"}
STRUCTURED = lazy(
    r"(?m)</\w+>|<\w+ ?/>|```|\\[a-z]+\{|\A\s*(?i:select) |\w\(.{0,80}\) ?[:{;]|\$\S*[\^_]"
    r"|^[\w\"][^\n]{0,80}?(?:[,;\t][^\s\d]|[^\W\d],\d)|^[\w-]+ ?[:=][^\n]*+\n[\w -]+[:=]"
)
# A label that is also a quality of answers. Beside one of its rivals, it is the label.
RIVALS = {
    "short": ("long", "buy", "sell", "hold", "flat", "bullish", "bearish", "position"),
    "long": ("short", "buy", "sell", "hold", "flat", "bullish", "bearish", "position"),
    "neutral": ("positive", "negative", "mixed", "bullish", "bearish", "buy", "sell"),
    "нейтрально": ("позитивно", "негативно", "положительно", "отрицательно"),
    "нейтральный": ("позитивный", "негативный", "положительный", "отрицательный"),
}
WORD_PAIR = lazy(r"[A-Za-z][a-z]+ [a-z]{4,}|[А-яЁё][а-яё]+ [а-яё]{4,}")
RATING = lazy(r"((?:ru)?(?:AAA?|BBB?|CCC))([+-]?)")
NOTCH = lazy(r"\+|[-−–](?!\w)")
TIMES = lazy(r"([\d.,]+)[xх×]")
# The label says what kind of thing to look for, and need not be in the answer.
LABELLED = lazy(r"(?i:ticker|brand|(?:promo )?code|тикер|бренд|(?:промо)?код) ([A-ZА-Я][\w-]+)")
DATE_NAMES = {  # in full for each that is short, and short for each in full
    one.lower(): other
    for names in (*WEEKDAYS.values(), *MONTHS.values())
    for pair in zip(names.full, names.short, strict=True)
    for one, other in (pair, pair[::-1])
} | {"sept": "September"}
SHORT_DATE_NAMES = {*WEEKDAYS["en"].short, *MONTHS["en"].short}
COUNTS = {
    "en": "one two three four five six seven eight nine ten",
    "ru": "один два три четыре пять шесть семь восемь девять десять",
}
ORDINALS = {
    "en": "first second third fourth fifth sixth seventh eighth ninth tenth",
    "ru": "первый второй третий четвертый пятый шестой седьмой восьмой девятый десятый",
}


def unsure(what: str, quotes: tuple[str, ...] = ()) -> Finding:
    return Finding(
        None,
        tr("{what}: set a judge, or put the words in quotes to look for just them", what=what),
        quotes,
    )


class BareWords:
    """Looks for the words, and says how far that settles the criterion, given their kind."""

    __slots__ = ("banned", "kind", "typed", "wordings")

    def __init__(self, typed: str, kind: Kind, banned: bool) -> None:
        self.typed, self.kind, self.banned = typed, kind, banned
        any_form = kind != "description" and not ADDRESS.fullmatch(typed)
        self.wordings = [
            Words(each, any_form and each not in SHORT_DATE_NAMES)  # "Mars" is no month
            for each in (typed, *_other_wordings(typed))
        ]

    @property
    def asks_for_shorthand(self) -> bool:
        is_demanded_name = self.kind == "name" and not self.banned
        is_format = self.wordings[0].wanted in FORMATS
        return is_demanded_name and not is_format and spelling.is_shorthand(self.typed)

    def __call__(self, subject: Subject) -> Finding:
        for words in self.wordings:
            text, spans = words.search(subject.answer)
            if spans and (self.kind == "name" or words is not self.wordings[0]):
                spans = self._as_name(words, text, spans)
            if spans:
                return self._present(text, spans, subject.answer)
        if self.typed in [call.name for call in subject.calls]:
            return Finding(True, tr("the answer calls {calls}", calls=self.typed))
        is_name = self.kind == "name" or (self.kind == "words" and self.typed.isupper())
        is_name &= not RATING.fullmatch(self.typed)  # its sign is no joint
        if is_name and (pieces := spelling.same_name(self.typed, subject.answer)):
            marked = tuple(dict.fromkeys(piece for piece in pieces if piece in subject.answer))
            return replace(has(pieces[0]), quotes=marked)
        return self._absent(subject.answer)

    def _as_name(self, words: Words, text: str, spans: list[Span]) -> list[Span]:
        """The ticker `NOW` is not "now", nor is `Sun` "the sun", nor `BBB` "BBB+"."""
        word = words.wanted
        if words.typed.isupper() and word in lexicon.entries(lexicon.language_of(word), "everyday"):
            return [(start, end) for start, end in spans if text[start:end].isupper()]
        if rating := RATING.fullmatch(self.typed):
            return [span for span in spans if _notch(text, span[0] + len(rating[1])) == rating[2]]
        if word == "вт":  # after a number, it is watts
            return [span for span in spans if not text[max(span[0] - 2, 0)].isdecimal()]
        if word in ("sat", "sun", "wed", "mar"):
            return [(start, end) for start, end in spans if not text[start:end].islower()]
        return spans

    def _present(self, text: str, spans: Sequence[Span], answer: str) -> Finding:
        finding = found_at(text, spans, answer)
        doubt = ""
        for span in spans:
            if not (doubt := self._doubt(text, span)):
                is_known = self.kind not in ("idea", "description")
                if self.kind == "name" and not self.typed.islower():  # `UPS`, and "follow-ups"
                    is_known = not all(_is_plain_word(text[slice(*each)]) for each in spans)
                return finding if is_known else replace(finding, tentative=True)
        return unsure(tr(doubt, words=shorten(text[slice(*spans[-1])])), finding.quotes)

    def _doubt(self, text: str, span: Span) -> str:
        written = text[span[0] : span[1]]
        if self._may_be_another_name(text, span):
            return translatable('the answer has "{words}", which may be another name')
        # A capital in the cell may be the spreadsheet's own, so the answer must write a name too.
        if self.kind == "name" and not _is_plain_word(written):
            return ""
        if self._may_be_another_word(written):
            return translatable('the answer has "{words}", which may be another word')
        is_stock = self.kind == "stock phrase"
        is_negated = negation.is_closely_negated if is_stock else negation.is_negated
        is_deed = self.banned and self.kind in ("idea", "description")
        if is_negated(text, span) or (is_deed and negation.is_left_to_an_expert(text, span)):
            return translatable(
                'the answer has "{words}", but in a sentence that negates or refuses it'
            )
        quotation = negation.quotation_around(text, span)
        if quotation and (self.banned or negation.is_reported(text, quotation)):
            return translatable('the answer has "{words}", but inside a quotation')
        return ""

    def _may_be_another_name(self, text: str, span: Span) -> bool:
        if self.typed.islower() or self.typed.isupper():
            return False
        written = text[span[0] : span[1]]
        if self.kind == "name" and spelling.is_in_longer_name(text, span[0]):
            return True
        return not written.isascii() and spelling.is_other_gender(self.typed, written)

    def _may_be_another_word(self, written: str) -> bool:
        """The signal `BUY` is not "buying volume", nor is `Visa` a tourist's visa."""
        wanted = self.wordings[0].wanted
        also_names = lexicon.entries(lexicon.language_of(wanted), "also_names")
        if self.typed.istitle() and written.islower() and wanted in also_names:
            return True
        if not written.isascii():
            return is_homonym(wanted, fold(written))
        if self.typed.isupper() and not written.isupper():
            return written.lower().endswith(("ing", "ed")) and not wanted.endswith(("ing", "ed"))
        return False

    def _absent(self, answer: str) -> Finding:
        if self.kind == "description":
            why = translatable('"{typed}" needs a judge or a person, as it describes the answer')
            return unsure(tr(why, typed=shorten(self.typed)))
        if self.kind == "idea" or self._may_describe(answer):
            why = translatable('"{typed}" needs a judge or a person, as other words can say it')
            return unsure(tr(why, typed=shorten(self.typed)))
        # Whoever bans "sorry" may welcome "apologies". Whoever asks for it may too.
        may_vary = self.kind == "words" or (self.kind == "stock phrase" and not self.banned)
        near = _near_miss(self.wordings[0].wanted, answer) if may_vary else ""
        if self.kind == "name" or (self.typed.isupper() and not near):
            near = spelling.other_name(self.typed, answer)
        if not near and self.kind == "name":
            near = spelling.with_shared_word(self.typed, answer)
        if not near and self.kind == "words" and not self.banned:
            near = _part_of_phrase(self.typed, answer)
        if not near and not self.banned and _other_date_name(self.typed):
            near = ranges.days_around(self.typed, answer)
        if not near and " " in self.typed:
            near = spelling.initials(self.typed, answer)
        if not near and self.typed[0].isupper():
            near = in_other_script(self.typed, answer)
        # Whoever asks for `NVDA` means the ticker, but whoever bans it means the stock.
        if not near and self.kind == "name" and (self.banned or not _is_ticker(self.typed)):
            near = spelling.same_security(self.typed, answer)
        if near:
            what = tr(
                'the answer lacks "{typed}", but "{near}" may mean the same',
                typed=shorten(self.typed),
                near=shorten(near),
            )
            return unsure(what, (near,) if near in answer else ())
        return lacks(self.typed, tentative=self.kind != "name" or self.asks_for_shorthand)

    def _may_describe(self, answer: str) -> bool:
        """`CSV` may ask for that format, and `short` for few words."""
        word = self.wordings[0].wanted
        if word in FORMATS:
            return bool(STRUCTURED.search(answer))
        if self.banned or word not in RIVALS:
            return False
        return not any(Words(rival, any_form=True).search(answer)[1] for rival in RIVALS[word])


def _other_date_name(typed: str) -> str:
    """`SAT` is an exam, and `MAR` a ticker."""
    is_abbreviation = typed.isupper() and typed.title() in SHORT_DATE_NAMES
    return "" if is_abbreviation else DATE_NAMES.get(typed.lower(), "")


def _notch(text: str, at: int) -> str:
    notch = NOTCH.match(text, at)
    return notch[0].replace("−", "-").replace("–", "-") if notch else ""


def _is_plain_word(written: str) -> bool:
    return written.islower() and written.isalpha()


def _is_ticker(typed: str) -> bool:
    """A pair such as `USD/RUB` is as often named in words."""
    return typed.isupper() and "/" not in typed


def _other_wordings(typed: str) -> list[str]:
    if times := TIMES.fullmatch(typed):
        return [times[1] + sign for sign in "xх×"]
    if labelled := LABELLED.fullmatch(typed):
        return [labelled[1]]
    if other := _other_date_name(typed):
        return [other]
    if " " not in typed and "'" not in typed and typed != "cannot":
        return []
    folded, found = fold(typed), []
    language = lexicon.language_of(folded)
    counts = COUNTS[language].split()
    first, _, rest = folded.partition(" ")
    if first in counts:
        found.append(f"{counts.index(first) + 1} {rest}")
    elif first in map(str, range(1, 11)):
        found.append(f"{counts[int(first) - 1]} {rest}")
    elif place := re.fullmatch(r"([1-9]|10)(?:st|nd|rd|th|-[а-я]{1,2})", first):
        found.append(f"{ORDINALS[language].split()[int(place[1]) - 1]} {rest}")
    for full, short in CONTRACTIONS.items():
        for old, new in ((full, short), (short, full)):
            if old in folded:
                found.append(re.sub(rf"\b{old}\b", new, folded))
    return found


def _near_miss(wanted: str, answer: str) -> str:
    """A piece of the answer that may say the same: a synonym, a relative, or another order."""
    others, parts = _related(wanted)
    folded = folded_answer(answer)
    for words in others:
        if words.may_be_in(folded):
            text, spans = words.search(answer)
            if spans:
                return text[slice(*spans[0])]
    if parts and all(part.may_be_in(folded) for part in parts):
        text, spans = parts[0].search(answer)
        for span in spans[:20]:
            sentence = negation.sentence_of(text, span)
            if all(part.search(sentence)[1] for part in parts[1:]):
                return text[slice(*span)]
    return ""


def _part_of_phrase(typed: str, answer: str) -> str:
    """The word that carries a pair of nouns: the "notice" of `notice period`, `курс рубля`."""
    wanted, pair = fold(typed), WORD_PAIR.fullmatch(typed)
    if not pair or wanted in lexicon.entries(lexicon.language_of(wanted), "terms"):
        return ""
    first, second = _related(wanted)[1]
    part = first if typed.isascii() else second
    is_noun = typed.isascii() or parses(first.wanted)[0].tag.POS == "NOUN"
    text, spans = part.search(answer) if is_noun and len(part.wanted) > 4 else ("", [])
    return text[slice(*spans[0])] if spans else ""


@lru_cache(maxsize=10_000)
def _related(wanted: str) -> tuple[list[Words], list[Words]]:
    """Tests for its synonyms and relatives, and for each of its own words."""
    words = wanted.replace("-", " ").split()
    similar = lexicon.similar(lexicon.language_of(wanted))
    synonyms = dict.fromkeys(s for each in sorted(spellings(words)) for s in similar.get(each, ()))
    return (
        [Words(other, any_form=True) for other in (*synonyms, *_relatives(wanted))],
        [Words(word, any_form=True) for word in words] if " " in wanted else [],
    )


def _relatives(word: str) -> list[str]:
    if word.endswith(("-free", " free")):
        return [word[: -len("-free")]]  # "has no gluten"
    if not word.isalpha() or len(word) < 4:
        return []
    if (stem := DERIVATION.sub("", word)) != word:
        return [stem + "*"] if word.isascii() else [stem + "*", f"за{stem}*"]
    return [word.removesuffix("e") + suffix for suffix in ENGLISH_SUFFIXES if word.isascii()]
