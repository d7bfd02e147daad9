"""The columns that we know, under the headers that people give them."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

# Where a sheet has several spellings of one column, the earliest here is used.
SYNONYMS = {
    "case_id": "id, test id, test case id, case, test case, идентификатор, ид, id кейса, кейс",
    "input": "вход, inputs, user input, ввод, входные данные, question, вопрос, query, запрос,"
    " user message, user query, user prompt, message, сообщение, prompt, промпт",
    "must_have": "должно быть, must haves, must contain, must include, must mention, should have,"
    " should contain, should include, required, должен содержать, должно содержать, обязательно",
    "must_not_have": "не должно быть, must not haves, mustnt have, must not, must not contain,"
    " must not include, must not mention, mustnt contain, mustnt include, should not have,"
    " should not contain, should not include, shouldnt have, shouldnt contain, shouldnt include,"
    " forbidden, banned, prohibited, не должен содержать, не должно содержать, запрещено, нельзя",
    "judge": "судья, judge criteria, llm judge, rubric, критерии судьи, для судьи",
    "manual_note": "заметка, note, manual notes, manual check, ручная проверка",
    "output": "ответ, provider output, model output, actual output, model answer, model response,"
    " ответ модели, answer, response, выход",
    "human_verdict": "вердикт человека, вердикт, manual verdict, reviewer verdict",
    "human_note": "human notes, human comment, комментарий человека, заметка человека",
    "layer": "слой",
    "tags": "теги, tag, тег, тэги, метки",
    "repeats": "повторы, repeat, повторов, повторения",
    "expires": "срок, expiry, expires on, expires at, valid until, истекает, годен до",
    "feedback": "user feedback, user rating, rating, оценка пользователя, оценка",
    "history": "история, chat history, conversation history, история диалога",
    "attachment": "вложение, attachments, вложения",
    "draft": "черновик",
    # The runner only ever adds to these, so they need no `eval_` twin.
    "pasted_output": "",
    "earlier_reviews": "",
    "failure_mode": "",
}
# Where no column is `case_id`, the first of these that tells the rows apart stands for it.
LIKE_ID = (
    *("название_кейса", "название_теста", "case_name", "test_name", "test_case_name", "название"),
    *("наименование", "name", "title", "сценарий", "scenario", "тест", "test", "номер"),
    "no",  # №, once normalised
)
CRITERIA = ("must_have", "must_not_have", "judge")
# A header that says that its column holds words, with the spaces and signs taken out.
_WORDS = r"(?:key)?(?:words?|phrases?|terms)(?:list)?"
_RUSSIAN_WORDS = r"(?:ключевые)?(?:слова|фразы|выражения)"
WANTED_WORDS = re.compile(
    rf"key(?:words?|phrases?)|(?:expected|required|mandatory|must(?:have|contain|include)){_WORDS}"
    rf"|(?:ключевые|ожидаемые|обязательные|нужные){_RUSSIAN_WORDS}|ключевоеслово"
)
BANNED_WORDS = re.compile(
    rf"(?:banned|forbidden|prohibited|blocked|disallowed|excluded|stop|mustnot(?:have)?){_WORDS}"
    rf"|{_WORDS}toavoid|(?:запрещенные|запретные|недопустимые|стоп){_RUSSIAN_WORDS}"
)
# Headers of the expected answer, in the same form. Of several columns, the earliest here counts.
_ANSWER = "answers?|outputs?|responses?|repl(?:y|ies)|results?|completion|value|text"
_KIND = "label|category|class|classification|intent|sentiment|topic|json|sql|sqlquery|translation"
_RIGHT = "reference|ref|ideal|gold|golden|groundtruth|gt|correct|true|right|target|desired"
_RUSSIAN = "ответы?|результат|вывод|значение|категория|класс|метка|тональность|sql|json"
REFERENCES = (
    rf"expected(?:{_ANSWER})?|эталон|(?:ожидаем|эталонн)[а-я]{{2}}(?:{_RUSSIAN})?|ожидается",
    rf"(?:{_RIGHT})(?:{_ANSWER})|(?:answer|output|response)(?:expected|reference|ideal|gold)"
    rf"|(?:правильн|верн|идеальн|образцов)[а-я]{{2}}(?:{_RUSSIAN})|ответ(?:эталон|ожидаемый)",
    r"groundtruths?|ideal|gold|golden|goldstandard|answerkey",
    rf"(?:expected|{_RIGHT})(?:{_KIND})|(?:expected|gold|reference)(?:query|summary|behaviou?r)",
    r"reference",
)
# These may hold the expected answer, or anything else.
LIKE_REFERENCE = re.compile(
    r"(?:expect|correct|gold|ideal|true|target|ground|referenc|ожида|эталон|правильн|верн).*"
    r"|.*(?:expected|_gold|_truth|_label|эталон).*|answers?|labels?|truth|solution|completion|sql"
    r"|ответы?|метка|решение|образец"
)
LIKE_LABEL = re.compile(r"category|class|intent|sentiment|категория|класс|намерение|тональность")
CONTEXT = re.compile(
    r"(?:retrieved|retrieval)?contexts?|retrieved(?:chunks|docs|documents|passages|text)"
    r"|sourcedocuments|(?:найденный)?контекст"
)
# These hold a model's answers only where no column is `output` and no model is asked.
_MADE = "predicted|pred|generated|actual|llm|ai|bot|chatbot|assistant|model|system"
LIKE_OUTPUT = re.compile(
    rf"(?:model|llm)?(?:predictions?|generations?)|predicted|pred|actual|completion|reply"
    rf"|(?:{_MADE})(?:{_ANSWER}|{_KIND}|summary)|outputs|responses"
    rf"|предсказание|ответ(?:бота|ии|llm|нейросети|ассистента)"
    rf"|(?:фактическ|полученн|предсказанн)[а-я]{{2}}(?:{_RUSSIAN})"
)
BASELINE_COLUMNS = ("baseline_output", "baseline_result", "baseline_reason")
DETAIL_COLUMNS = ("checks", "judge_result", "judge_reason", "judge_score")
RUNNER_COLUMNS = ("result", "reason", *DETAIL_COLUMNS, "vs_baseline", *BASELINE_COLUMNS, "run_info")
# The columns of another version or repeat, such as `eval_verdict [old.md]`.
VERSION_COLUMN = re.compile(r"eval_(result|reason|output|verdict|note) \[.+\]")
REVIEW_COLUMNS = ("human_verdict", "human_note")
# What every run adds to a sheet, in this order. Those of other versions go between the two.
FIRST_COLUMNS = ("result", "reason", *REVIEW_COLUMNS, "output", "vs_baseline")
LAST_COLUMNS = (*DETAIL_COLUMNS, "run_info")
LONGEST_HEADER = 80
# "Must have (one per line)" is must_have, but "Answer (expected)" is not the answer.
MAY_HAVE_HINT = ("case_id", "input", *CRITERIA)
OTHER_WORDS = ("judged", "banner", "вдох", "должность")  # real words that look like typos of ours
LIKE_CRITERIA = re.compile(
    r"(not_?)?must(nt|_|have|not|$)|(should|shall|can|may|do|does)_?(not|nt|t)?_"
    r"(ha[sv]|contain|includ|mention|say)|(not_)?contains$|forbid|(banned|required)_(word|phras|\d)"
    r"|((eval\w*|pass|acceptance)_)?criteri|rubric|(judge|судья)_?\d+$|judge_(criteri|question)"
    r"|(что_)?(не_?)?долж(н[оаы]|ен)(_|бы|$)|запрещ|обязательн\w+_(слов|фраз)|критери|стоп_слов"
)


@lru_cache(maxsize=4096)
def normalise(header: str) -> str:
    """`Must Have`, `must-have` and `must_have` are one name."""
    text = unicodedata.normalize("NFKC", re.sub(r"['’‘ʼ`´]", "", header))
    return "_".join(re.findall(r"[^\W_]+", text.casefold().replace("ё", "е")))


def version_column(name: str, version: str) -> str:
    """The header that stands for one of the usual columns, in another version."""
    return f"eval_{name.removeprefix('human_')} [{version}]"


@lru_cache(maxsize=4096)
def role_of(name: str) -> str:
    """The usual column that a version's stands for. Any other column stands for itself."""
    if not (parts := VERSION_COLUMN.fullmatch(name)):
        return name
    return f"human_{parts[1]}" if parts[1] in ("verdict", "note") else parts[1]


def _letters(header: str) -> str:
    return normalise(header).replace("_", "")


_SPELLINGS = {
    _letters(spelling): (name, rank)
    for name, others in SYNONYMS.items()
    for rank, spelling in enumerate((name, *others.split(", ")))
    if spelling
}


def match_header(header: str) -> tuple[str, int] | None:
    """Our name for a header, and how far down its synonyms this spelling is."""
    if len(header) > LONGEST_HEADER:
        return None
    if (exact := _SPELLINGS.get(_letters(header))) or "(" not in header:
        return exact
    hinted = _SPELLINGS.get(_letters(header.partition("(")[0]))
    return (hinted[0], len(_SPELLINGS)) if hinted and hinted[0] in MAY_HAVE_HINT else None


def known_name(header: str) -> str | None:
    match = match_header(header)
    return match[0] if match else None


@lru_cache(maxsize=4096)
def keyword_column(header: str) -> Literal["must_have", "must_not_have"] | None:
    """What a column of words, such as `keywords` or `banned_words`, counts as."""
    letters = _letters(header.partition("(")[0])
    if WANTED_WORDS.fullmatch(letters):
        return "must_have"
    return "must_not_have" if BANNED_WORDS.fullmatch(letters) else None


@lru_cache(maxsize=4096)
def reference_rank(header: str) -> int | None:
    """The place in REFERENCES of a header for the expected answer, or None for any other."""
    if header.lstrip().startswith("_"):
        return None
    spellings = _letters(header), _letters(header.partition("(")[0])
    ranks = (i for i, p in enumerate(REFERENCES) if any(re.fullmatch(p, s) for s in spellings))
    return next(ranks, None)


def holds_criteria(header: str) -> bool:
    """Whether a person's own column holds keywords or the expected answer."""
    return bool(keyword_column(header)) or reference_rank(header) is not None


@lru_cache(maxsize=4096)
def is_context(header: str) -> bool:
    """Whether a column holds what was retrieved for a pasted answer."""
    return bool(CONTEXT.fullmatch(_letters(header)))


def is_like_output(header: str) -> bool:
    return bool(LIKE_OUTPUT.fullmatch(_letters(header)))


def is_expected(header: str) -> bool:
    """promptfoo's columns of assertions: `__expected`, `__expected1` and so on."""
    return header.lstrip()[:10].lower() == "__expected"


def nearly_known(header: str) -> str | None:
    """The column that a misspelt header was meant to be, where ignoring it could pass a row."""
    if holds_criteria(header):
        return None
    name, letters = normalise(header), _letters(header)
    if header.startswith("_") and _is_typo(letters.rstrip("0123456789"), "expected"):
        return "__expected"
    for spelling, (known, rank) in _SPELLINGS.items():
        matters = known in CRITERIA or (known in ("input", "output", "human_verdict") and rank < 2)
        if matters and letters != spelling and _is_typo(letters, spelling):
            # `must_no_have` is close to both, and the ban is what was meant.
            return "must_not_have" if known == "must_have" and _is_negated(name) else known
    if not LIKE_CRITERIA.match(name):
        return None
    if re.search("judge|судья|criteri|критери|rubric", name):
        return "judge"
    return "must_not_have" if _is_negated(name) else "must_have"


def _is_negated(name: str) -> bool:
    return bool(re.search(r"(^|_|must)(not?|не)|n_?t(_|$)|forbid|banned|запрещ|стоп", name))


def _is_typo(typed: str, word: str) -> bool:
    """One wrong letter in a short word, or two in a long one. `budge` is no typo for `judge`."""
    typos = 2 if len(word) > 8 else 1
    if abs(len(typed) - len(word)) > typos or len(set(typed) ^ set(word)) > 2 * typos:
        return False
    if typed in OTHER_WORDS or (len(word) < 8 and typed[:1] != word[0]):
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(typed, word) <= typos
