"""What bare words are: a name, words to look for, an idea, or a description of the answer.

The lexicon says which words name ideas. This module adds the grammar: which word heads a phrase,
and whether the phrase is a statement.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal

from csv_evals.checks import lexicon
from csv_evals.checks.forms import base_forms, parses
from csv_evals.checks.normalize import fold
from csv_evals.checks.patterns import lazy

Kind = Literal["name", "stock phrase", "words", "idea", "description"]
MOST_BARE_WORDS = 3
# The lexicon's lists whose words mean themselves, and those whose words are no names.
PLAIN_LISTS = ("plain", "common", "terms", "stock", "similar", "families", "verbs", "everyday")
ORDINARY_LISTS = (
    *("common", "terms", "stock", "similar", "families", "verbs", "ideas", "heads", "topics"),
    *("qualities", "modifiers", "speech_verbs", "auxiliaries", "predicates"),
)
PREPOSITIONS = {"of", "to", "for", "about", "on", "with", "in", "from", "at", "by", "or", "and"}
# These open a phrase that says how to answer: `for beginners`, `по алфавиту`.
MANNER = {"for", "in", "like", "as", "with", "для", "в", "по", "от", "с", "как"}
SPEECH_OPENERS = {"i", "i'd", "i'm", "i'll", "we're", "let's", "let", "please", "in", "at", "once"}
SPEECH_OPENERS |= {"я", "давайте", "в", "по", "как"}
DENIALS = {"not", "no", "can't", "cannot", "don't", "won't", "unable", "не", "нет"}
DETERMINERS = {"a", "an", "the", "their", "his", "her", "them", "it"}
CODE = lazy(r"\S*(?:\d|[a-zа-я][A-ZА-Я]|\w[._@]\w|://|\w[+#]|\(\))\S*|[#@$/]\w\S*|--\w\S*")
ORDINARY_ENDING = lazy(
    r"\w{3}(?:tion|sion|ment|ing|ity|ly|ed|ness|[ai]ble|ous|ful"
    r"|ive|less|proof|ance|ence|ship|ish|ism|logy|ery|acy|itude|ост[ьи]|ство|изм|логия|[ае]ние|ация)s?$"
)
# `top 5`, `DD.MM.YYYY`, `letter e`, `words like delve`.
ABOUT_FORM = lazy(
    r"(?:top|топ) \d+|(?:(?:yy|yyyy|mm|dd|hh|гг|гггг|мм|дд|чч)\b[ ./:]?){2,}"
    r"|(?:letter|буква) \w|\w+s like \S+"
)
ABSTRACT = lazy(r"\w{3}(?:ness|phobia|ост[ьи]|щина|любие|фобия)$|^само\w{3,}(?:и[яе]|ка|из)$")
DEED = lazy(r"\w{3}(?:ism|ing|изм|ство|[аея]н[иь]е)$")
ENGLISH_PLURAL = lazy(r"[a-z]{2,}[^sui']s")
# Adverbs, adjectives, verbs, people and drugs.
PLAIN_ENDING = lazy(
    r"\w{3}(?:ly|ed|ous|ful|less|[ai]ble|ive|ic|al|est|proof|i[sz]e|ify|ate"
    r"|[eo]r|ist|man|(?<!m)[ae]nt|[cl]in|fen|ine|ol|ide|ium)$"
)
DIMINUTIVE = lazy(r"\w{3}(?:[зчн]ик|[ео]чек|[еио]чк[ао]|еньк[ао]|[уы]шк[ао])$")
NAME_TAGS = frozenset({"Name", "Surn", "Patr", "Geox", "Orgn", "Trad", "Abbr"})


@lru_cache(maxsize=10_000)
def classify(text: str, banned: bool) -> Kind:
    folded = fold(text).replace("-", " ")
    language, words = lexicon.language_of(folded), re.findall(r"[\w'%;]+", folded)
    if not words or text.endswith("*"):
        return "words"
    if " ".join(words) in lexicon.entries(language, "stock"):
        # To ask for `not financial advice` is to ask for a disclaimer, in any words.
        return "description" if words[0] in ("not", "не") and not banned else "stock phrase"
    if re.fullmatch(r"[\[{<].*[\]}>]", text):
        return "name"  # a placeholder or a tag
    if ABOUT_FORM.fullmatch(folded):
        return "idea"
    if banned and " " in text and _is_turn_of_phrase(words, language):
        return "stock phrase"
    if len(text.split()) > MOST_BARE_WORDS or len(words) > 2 * MOST_BARE_WORDS:
        is_one_name = CODE.fullmatch(text) or (len(words) < 7 and _is_name(text, language))
        return "name" if is_one_name and not _is_statement(text, words, language) else "description"
    if ": " in text and classify(text.partition(": ")[2], banned) in ("idea", "description"):
        return "description"  # `SQL: uses JOIN`
    if CODE.fullmatch(text) and folded not in lexicon.entries(language, "ideas"):
        return "words" if re.fullmatch(r"\d+(?:[/:]\d+|[xх])", text) else "name"  # 24/7, 10x
    if "/" in text and " " not in text and not _is_listed(words, language, "ideas"):
        kinds = {classify(part, banned) for part in text.split("/")}
        return "idea" if "idea" in kinds else "name" if kinds == {"name"} else "words"
    if not _is_listed(words, language, "terms"):
        if (
            " " in text and not text.isupper() and _is_statement(text, words, language)
        ):  # not NOT NULL
            return "description"
        if _is_idea(words, language) and not _only_looks_like_idea(text, words, language):
            return "idea"
        if banned and _is_banned_idea(text, words, language):
            return "idea"
        if not banned and " " in text and words[0] in MANNER and not text.isupper():
            return "idea"
    return "name" if _is_name(text, language) else "words"


def ends_in_its_noun(text: str) -> bool:
    """As `legal advice` does, but not `too old` or `warns of swings`."""
    words = fold(text).split()
    language = lexicon.language_of(words[-1])
    if language == "ru":
        return [parses(word)[0].tag.POS for word in words] == ["ADJF", "NOUN"]
    is_plain = PREPOSITIONS.isdisjoint(words) and not _is_statement(text, words, language)
    return is_plain and _is_listed(words[-1:], language, "ideas", "heads", "topics")


def spellings(words: Sequence[str]) -> Iterator[str]:
    """The phrase with its words in each form that the lexicon might have."""
    return map(" ".join, product(*map(base_forms, words)))


def _is_listed(words: Sequence[str], language: str, *lists: str) -> bool:
    return any(
        each in lexicon.entries(language, name) for each in spellings(words) for name in lists
    )


def _is_turn_of_phrase(words: Sequence[str], language: str) -> bool:
    """Whether a ban reads as a piece of an answer: `in the realm of`, `I'd be happy to`.

    One that denies, such as `I can't help`, stands for a refusal in any words.
    """
    if len(words) > 7 or not DENIALS.isdisjoint(words):
        return False
    if any(_is_listed(words[at:], language, "ideas") for at in range(len(words) - 1)):
        return False  # `in the first person`
    if words[0] in SPEECH_OPENERS:
        return True
    tag = parses(words[0])[0].tag if language == "ru" else None
    return bool(tag and (tag.POS == "GRND" or (tag.POS == "VERB" and tag.person == "1per")))


def _only_looks_like_idea(text: str, words: Sequence[str], language: str) -> bool:
    """`TIPS` is not the plural that it looks like, nor is `General Motors` general."""
    if len(words) > 1:
        ends_in_idea = _is_listed(words[-1:], language, "ideas", "heads", "qualities")
        is_listed = _is_listed(words, language, "ideas", "qualities")
        return " " in text and text.istitle() and not (ends_in_idea or is_listed)
    exact = words[0] in lexicon.entries(language, "ideas")
    return text.isupper() and len(text) < 5 and not exact and not _is_quality(words[0], language)


def _is_name(text: str, language: str) -> bool:
    """Every word has a capital or a digit, and some word is no ordinary one."""
    words = [word for word in text.split() if word not in ("of", "and", "the", "&", "и")]
    if not all(word[0].isupper() or CODE.fullmatch(word) for word in words):
        return False
    parts = re.findall(r"\w+", fold(text))
    return not all(_is_ordinary(part, language) for part in parts) or (
        text.isupper() and fold(text) in lexicon.entries(language, "everyday")
    )


def _is_ordinary(word: str, language: str) -> bool:
    return is_known(word, language) or bool(ORDINARY_ENDING.search(word))


def is_known(word: str, language: str) -> bool:
    """Whether the dictionary or the lexicon has a folded word, and not as a name."""
    if re.fullmatch(r"[а-я]+", word) and (parse := parses(word)[0]).is_known:
        return NAME_TAGS.isdisjoint(parse.tag.grammemes) and len(word) > 2
    return not lexicon.words_in(language, *ORDINARY_LISTS).isdisjoint(base_forms(word))


def _is_statement(text: str, words: Sequence[str], language: str) -> bool:
    """`offers a refund`, `rates were cut`, `запись подтверждена`."""
    if not lexicon.entries(language, "auxiliaries").isdisjoint(words):
        return True
    if language == "ru":
        return any(map(_is_russian_predicate, words))
    if re.search(r" [a-z]{3,}[^e\W]ed\b", text):  # `order confirmed`, but not `fast-paced`
        return True
    if not lexicon.entries("en", "predicates").isdisjoint(words[1:]) and text[1:].islower():
        return True
    first = words[0]
    return first.endswith("s") and _is_listed([first], "en", "speech_verbs", "verbs")


def _is_russian_predicate(word: str) -> bool:
    """A verb that addresses the reader or speaks for the writer is something that answers say."""
    tag = parses(word)[0].tag
    if tag.POS == "VERB":
        return bool(tag.mood != "impr" and tag.person not in ("1per", "2per"))
    return tag.POS in ("INFN", "PRTS", "ADJS", "GRND") and parses(word)[0].is_known


def _is_idea(words: Sequence[str], language: str) -> bool:
    if _is_listed(words, language, "ideas", "qualities"):
        return True
    if len(words) == 1:
        return _is_idea_word(words[0], language)
    if any(_is_quality(word, language) for word in words):
        return True
    if _is_listed(words[:1], language, "modifiers") or words[-1] in ("only", "только"):
        return True
    return _is_russian_idea(words) if language == "ru" else _is_english_idea(words)


def _is_idea_word(word: str, language: str) -> bool:
    if _is_quality(word, language) or _is_speech_verb(word, language) or ABSTRACT.search(word):
        return True
    # Russian glues its compounds together: инвестсовет, самореклама.
    tails = (word[at:] for at in range(3, len(word) - 4)) if language == "ru" else ()
    is_new = language == "ru" and not parses(word)[0].is_known
    return is_new and any(_is_listed([tail], "ru", "ideas") for tail in tails)


def _is_quality(word: str, language: str) -> bool:
    if language == "ru":
        stem = re.sub(r"(?:о|ост(?:ь|и|ью|ей))$", "", word)
        guesses = {stem + "ый", stem + "ий", *base_forms(word)}
    else:
        guesses = {word, re.sub(r"(?:ly|ness)$", "", word), re.sub(r"i(?:ly|ness)$", "y", word)}
    return not lexicon.entries(language, "qualities").isdisjoint(guesses)


def _is_speech_verb(word: str, language: str) -> bool:
    """`apologises` is what an answer does. `confirmed` and `извините` are what it says."""
    if language == "ru":
        return _is_russian_predicate(word) and _is_listed([word], "ru", "speech_verbs")
    return not lexicon.entries("en", "speech_verbs").isdisjoint(_verb_bases(word))


def _verb_bases(word: str) -> set[str]:
    stem = word.removesuffix("ing")
    return {*base_forms(word), *((stem, stem + "e", stem[:-1]) if stem != word else ())}


def _is_english_idea(words: Sequence[str]) -> bool:
    verbs = lexicon.entries("en", "speech_verbs") | lexicon.entries("en", "verbs")
    if not verbs.isdisjoint(_verb_bases(words[0])) or words[1] in DETERMINERS:
        return True
    # The head is the last word before a preposition: `delivery date`, `reason for the delay`.
    end = next((at for at, word in enumerate(words) if at and word in PREPOSITIONS), len(words))
    if any(_is_listed([word], "en", "ideas") for word in words[end + 1 :]):  # `sense of urgency`
        return True
    return any(_is_listed(words[start:end], "en", "ideas", "heads") for start in range(end))


def _is_russian_idea(words: Sequence[str]) -> bool:
    kinds = [parses(word)[0].tag.POS for word in words]
    if "NOUN" not in kinds:
        return any(_is_listed([word], "ru", "ideas", "heads") for word in words)
    head = kinds.index("NOUN")
    if any(_is_listed(words[head:end], "ru", "ideas", "heads") for end in (head + 1, head + 2)):
        return True
    if head + 1 == len(words):
        return False
    if words[head + 1] in ("к", "на", "о", "об", "по"):  # `визит к врачу`
        return True
    # `доставка бесплатная` states something, and `нарушение правил` names a deed.
    return kinds[-1] in ("ADJF", "ADVB") or bool(re.search(r"[ае]ни[ея]$", words[head]))


def _is_banned_idea(text: str, words: Sequence[str], language: str) -> bool:
    """In doubt a ban is an idea, because a false PASS is never seen."""
    if _is_name(text, language) or (text.isupper() and len(text) < 5):
        return False
    if any(_is_listed(part, language, "topics") for part in (words, *([word] for word in words))):
        return True
    if text.isupper() or any(each in lexicon.similar(language) for each in spellings(words)):
        return False
    if " ".join(words) in lexicon.entries(language, "plain") or not words[-1].isalpha():
        return False
    if text.split()[-1].istitle() and not _is_abstract(words[-1]):
        return False  # `Магнит`, `проект Сапсан`
    return not (_is_plain_russian(words) if language == "ru" else _is_plain_english(words))


def _is_abstract(word: str) -> bool:
    """By its ending, so that `Конспирология` is not taken for the name of a firm."""
    return bool(ORDINARY_ENDING.search(word) or word.endswith(("ия", "ика", "s", "ы", "и")))


def _is_plain_english(words: Sequence[str]) -> bool:
    """Whether the phrase ends in a word that means itself. A plural or a deed is of many kinds."""
    last = words[-1]
    if last in lexicon.entries("en", "plain") or not last.isascii() or len(last) < 3:
        return True
    if ENGLISH_PLURAL.fullmatch(last) or DEED.search(last):
        return False
    return last in lexicon.words_in("en", *PLAIN_LISTS) or bool(PLAIN_ENDING.search(last))


def _is_plain_russian(words: Sequence[str]) -> bool:
    """Whether the phrase is about no noun, or about a person, a name or a thing that is listed."""
    nouns = [word for word in words if parses(word)[0].tag.POS == "NOUN"]
    if words[-1] not in nouns:
        return True
    head, parse = nouns[0], parses(nouns[0])[0]
    if any({"plur", "nomn"} in each.tag for each in parses(words[0])) or DEED.search(head):
        return False
    if parse.is_known and not parse.tag.grammemes.isdisjoint({"anim", *NAME_TAGS}):
        return True
    is_listed = not lexicon.words_in("ru", *PLAIN_LISTS).isdisjoint(base_forms(head))
    return is_listed or bool(DIMINUTIVE.search(head))
