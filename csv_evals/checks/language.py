"""The language that an answer is in, by its script and then by its commonest words."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache, partial

from csv_evals.checks import lexicon
from csv_evals.checks.criterion import Finding, Subject, Test
from csv_evals.checks.patterns import lazy
from csv_evals.checks.words import Words
from csv_evals.language import current_language, tr

_ANSWER = (
    r"(?:(?:the )?(?:answers?|repl(?:y|ies)|responses?|responds?|output|text|writes?|written"
    r"|speaks?|ответ|ответить|отвечать|отвечает|отвечай|текст|писать|пишет|написан\w?"
    r"|must|should|be|is|entirely|fully|only|always|должен|быть|только|полностью|весь|строго) )*"
)
_ASKER = "(?:question|input|user|customer)"
NAMED = lazy(
    rf"{_ANSWER}(?:in |на |по-|(?:language|lang|язык(?: ответа)?) ?[:=-]? ?(?:is )?)?"
    r"(?P<name>\w+)(?: (?:language|язык|языке|text|текст|answer|reply|response))?(?: only)?"
)
SAME = lazy(
    rf"{_ANSWER}(?:(?:in )?(?:the )?(?:same language(?: as (?:the )?{_ASKER})?"
    rf"|{_ASKER}'s language|language of the {_ASKER})"
    r"|на (?:том же языке(?:,? что и вопрос)?|языке (?:вопроса|запроса|пользователя|клиента)))"
)
# Code, links, tickers and the keys of JSON are the same in every language.
NO_PROSE = lazy(
    r'(?s)```(?!json).*?```|`[^`\n]+`|https?://\S+|(?<!\S)[^\s@]++@\S+|"\w+"\s*:|\b[A-Z\d]{2,6}\b'
)
# Chinese and Japanese have no spaces, so each of their signs counts as a word.
WORD = lazy(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
SENTENCE = lazy(r"(?<![^.!?\n])\s?([^.!?\n]{20,})")
USUAL = {"latin": "English", "cyrillic": "Russian"}  # for a few words that give nothing else away


def find_language(text: str) -> tuple[str, Test] | None:
    """The reading and the test of `in Russian` or `на английском`. `text` is folded."""
    if SAME.fullmatch(text):
        return tr("in the input's language"), _same_as_input
    named = NAMED.fullmatch(text)
    if not named:
        return None
    name = re.sub(r"(?<=ск)(?:ий|ом|и)$|(?<=иврит)е$", "", named["name"])
    if len(name) == 2 and not re.search(r"[:=]", text):
        return None  # `in it`
    if not (language := _names().get(name)):
        return None
    if named["name"] == text:
        return tr("the word, or in {language}", language=_shown(language)), partial(
            _word_or_language, text, language
        )
    return tr("in {language}", language=_shown(language)), partial(_is_in, language)


def _word_or_language(word: str, language: str, subject: Subject) -> Finding:
    """`French` alone may be the answer to a question."""
    finding = Words(word, any_form=True)(subject)
    if finding.found or not _is_in(language, subject).found:
        return finding
    what = tr(
        'the answer is in {language}, but lacks the word "{word}":'
        " write in {language}, or put the word in quotes",
        language=_shown(language),
        word=word,
    )
    return Finding(None, what)


def _shown(language: str) -> str:
    """In Russian, the form that follows «на»."""
    if current_language() != "ru":
        return language
    names = lexicon.load("languages")[language]["names"].split(", ")
    name: str = next((each for each in names if lexicon.language_of(each) == "ru"), language)
    return re.sub(r"(?<=иврит)$", "е", re.sub(r"(?<=[сц]к)$", "ом", name))


@cache
def _names() -> dict[str, str]:
    languages = lexicon.load("languages")
    return {name: each for each in languages for name in languages[each]["names"].split(", ")}


@cache
def _script(letter: str) -> str:
    script = unicodedata.name(letter, "unknown").split()[0].lower()
    return "kana" if script in ("hiragana", "katakana") else script


def _weight(word: str) -> int:
    """How much a word says of its text's script. Names and Latin terms turn up in any language."""
    if word.isascii():
        return 5 if word.lower() in _common_words() else 1
    return 1 if word[0].isupper() else 5


@cache
def _common_words() -> frozenset[str]:
    languages = lexicon.load("languages").values()
    return frozenset(word for each in languages for word in each.get("words", "").split())


@lru_cache(maxsize=8)
def detect(text: str) -> tuple[str, ...]:
    """The languages that a text may be in: one if it is plain, none if it is none that we know."""
    words = WORD.findall(NO_PROSE.sub(" ", text)) or WORD.findall(text)
    scripts: Counter[str] = Counter()
    for word in words:
        scripts[_script(word[0])] += _weight(word)
    if scripts["kana"] * 10 > scripts["cjk"]:
        scripts["kana"] += scripts.pop("cjk", 0)
    script = scripts.most_common(1)[0][0] if words else ""
    own = [word.lower() for word in words if _script(word[0]) == script]
    scores = {}
    for name, language in lexicon.load("languages").items():
        if language["script"] == script:
            common, letters = (
                set(language.get("words", "").split()),
                set(language.get("letters", "")),
            )
            scores[name] = sum(
                2 * (word in common) + (not letters.isdisjoint(word)) for word in own
            )
    best = max(scores.values(), default=0)
    if script in USUAL and best * 8 < len(own):
        is_plain = script == "cyrillic" or all(map(str.isascii, own))
        return (USUAL[script],) if is_plain else ()
    return tuple(name for name, score in scores.items() if score == best)


def _foreign_sentence(language: str, answer: str) -> str:
    """One with several of another language's small words, and none of this one's."""
    own = set(lexicon.load("languages")[language].get("words", "").split())
    for sentence in SENTENCE.findall(NO_PROSE.sub("", answer)) if own else ():
        words = set(sentence.lower().split())
        is_foreign = words.isdisjoint(own) and len(words & _common_words()) > 1
        if is_foreign and sentence in answer and language not in detect(sentence):
            return str(sentence)
    return ""


def _is_in(language: str, subject: Subject) -> Finding:
    found, name = detect(subject.answer), _shown(language)
    if found == (language,) or (language in found and language in USUAL.values()):
        if foreign := _foreign_sentence(language, subject.answer):
            what = tr("the answer is in {name}, but not all of it", name=name)
            return Finding(None, what, (foreign,))
        return Finding(True, tr("the answer is in {name}", name=name))
    if language in found:
        what = tr(
            "the answer is too short to tell if it is in {name}, so a person must decide", name=name
        )
        return Finding(None, what, unreadable=True)
    if len(found) == 1:
        other = _shown(found[0])
        return Finding(False, tr("the answer is in {other}, not {name}", other=other, name=name))
    return Finding(False, tr("the answer is not in {name}", name=name))


def _same_as_input(subject: Subject) -> Finding:
    asked = detect(subject.case.input or subject.data)
    if len(asked) != 1:
        what = tr("the input's language cannot be told: name it, as in: in English")
        return Finding(None, what, unreadable=True)
    return _is_in(asked[0], subject)
