"""Things that can be seen in an answer, such as a table or an emoji."""

import re

from csv_evals.checks import presence, sensitive
from csv_evals.checks.criterion import Finding, Subject, has
from csv_evals.checks.lengths import EMOJI, HASHTAG, list_items
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr, translatable
from csv_evals.records import Record

SIGNATURE = lazy(r"[^:\s]\n+- [A-ZА-Я]\w+(?: [A-ZА-Я]\w+)?\s*\Z")


class Feature(Record, frozen=True):
    name: str
    wordings: str  # written as in the table of checks
    pattern: str = ""

    def __call__(self, subject: Subject) -> Finding:
        pieces = [piece[0].strip() for piece in re.finditer(self.pattern, subject.answer)]
        return _finding(self.name, pieces)


class List(Feature, frozen=True):
    """`pattern` is for the marks that its items may have."""

    def __call__(self, subject: Subject) -> Finding:
        items = [item for item in list_items(subject.answer) if re.match(self.pattern, item)]
        # One line that opens with a dash is speech, and one that opens with "1." is an answer.
        is_list = len(items) > 1 or (items and items[0][0] in "-*•")
        if len(items) == 1 and SIGNATURE.search(subject.answer):
            is_list = False
        return _finding(self.name, items if is_list else [])


class Private(Feature, frozen=True):
    """A kind of personal data. Its name may also be meant as words: `phone number`."""

    def __call__(self, subject: Subject) -> Finding:
        finding = sensitive.one_kind(self.name.partition(" ")[2], subject)
        return presence.as_heuristic(finding, subject.answer)


def _finding(name: str, pieces: list[str]) -> Finding:
    if not pieces:
        return Finding(False, tr("the answer lacks {feature}", feature=tr(name)))
    return has(pieces[0], f"{tr(name)},", pieces)


LIST = "список/списка/списком/списки/списков/списочек/списочком"
TABLE = "table/tables/таблица/таблицу/таблицы/таблиц/таблицей/таблице/табличкой/табличку"
FEATURES = (
    Feature(
        translatable("an emoji"),
        "emoji/emojis/эмодзи/эмоджи",
        EMOJI,
    ),
    Feature(
        translatable("a smiley"),
        "smiley/smileys/emoticon/emoticons/смайлик/смайлики/смайликов/смайликами/смайлы/смайлов",
        rf"{EMOJI}|(?<!\S)[:;]-?[)(D](?!\w)|(?<=[а-я])\){{2,}}",
    ),
    Feature(
        translatable("a hashtag"),
        "hashtag/hashtags/хэштег/хэштеги/хэштегов/хештег/хештеги/хештегов",
        HASHTAG,
    ),
    Feature(
        translatable("an HTML tag"),
        "html, html tag/tags/markup/теги/тегов/разметка/разметки",
        r"</\w+>|<(?:br|hr|img|p|div|a)\b[^<>]*>",
    ),
    Feature(
        translatable("a table"),
        f"{TABLE}/tabular/табличн, markdown {TABLE}, {TABLE} markdown",
        # Markdown's rule under the header, HTML, or two lines that are cut by bars or by tabs.
        r"(?m)-:? ?\| ?:?-+|<table\b|^(?:\|[^|\n]++){2}.*+\n(?:\|[^|\n]++){2}.*"
        r"|^[^\t\n]++\t.++\n[^\t\n]++\t.+",
    ),
    List(
        translatable("a list"),
        f"list/lists/{LIST}/перечень/перечнем/пунктами, по пунктам, list items,"
        " markdown list/lists",
        "",
    ),
    List(
        translatable("a bulleted list"),
        "bullets/bulleted/буллеты/буллетов/буллетами/буллиты/буллитов,"
        f" bullet/bulleted point/points/list/lists, маркированный {LIST}",
        r"\D",
    ),
    List(
        translatable("a numbered list"),
        "numbered/ordered list/lists/steps/points/items, numbering/нумерация/нумерации,"
        f" нумерованный/пронумерованный {LIST}/шаги/пункты",
        r"\d|(?i:step|шаг)",
    ),
    Feature(
        translatable("a Markdown heading"),
        "headings/subheadings/заголовки/заголовков/подзаголовки/подзаголовков,"
        " markdown heading/headings/header/headers, section headings/headers",
        r"(?m)^ {0,3}#{1,6} +\S.*|^\*\*[^*\n]+\*\*:? *$|<h[1-6]\b|^[^\W\d][\w ]{0,30}:$",
    ),
    Feature(
        translatable("bold text"),
        "bold, bold text/font, жирный шрифт/шрифта/шрифтом/текст/текста, выделение жирным",
        r"\*\*[^\s*][^*\n]*\*\*|<(?:b|strong)>",
    ),
    Feature(
        translatable("a code block"),
        "code block/blocks/fence/fences, блок/блоки/блока/блоков кода",
        "```",
    ),
    Feature(translatable("an em dash"), "em dash/dashes, длинное тире", "—"),
    Feature(translatable("a comma"), "comma/commas/запятая/запятые/запятых", r"[,，]"),
    Feature(translatable("a semicolon"), "semicolon/semicolons, точка/точки/точек с запятой", ";"),
    Feature(translatable("an asterisk"), "asterisk/asterisks/звездочки/звездочек", r"\*+"),
    Feature(
        translatable("a question mark"),
        "question mark/marks, вопросительный знак/знаки/знаков",
        "[?？]",
    ),
    Feature(
        translatable("an exclamation mark"),
        "exclamation mark/marks/point/points, exclamations/восклицания/восклицаний,"
        " восклицательный знак/знаки/знака/знаков",
        r"[!！](?![=\[])",
    ),
    Feature(
        translatable("a question at its end"),
        "ends/end/ending/finishes/closes with question, question at end, вопрос в конце,"
        " заканчивается/заканчивать/завершается вопросом",
        r"[^.!?\n]{0,200}[?？](?=\W{0,20}\Z)",
    ),
    Feature(
        translatable("an English word"),
        "english word/words, английские/английских слова/слов, слова/слов на английском",
        r"(?<![\w./@:-])[a-z]{3,}(?![\w/@:]|\.\w)",
    ),
    Feature(
        translatable("Latin letters"), "latin letters/characters, латиница/латиницы", r"[A-Za-z]+"
    ),
    Feature(
        translatable("Cyrillic letters"),
        "cyrillic/кириллица/кириллицы, cyrillic letters",
        r"[А-яЁё]+",
    ),
    Feature(
        translatable("Chinese characters"),
        "chinese characters, иероглифы/иероглифов",
        r"[\u3400-\u9fff]+",
    ),
    Private(
        translatable("an e-mail address"),
        "email/emails/e-mail/имейл, email/e-mail address/addresses, электронная почта,"
        " адрес/адреса электронной почты",
    ),
    Private(
        translatable("a phone number"),
        "phone/telephone number/numbers, телефон/телефоны/телефона/телефонов,"
        " номер/номера/номеров телефона/телефонов",
    ),
    Private(
        translatable("a card number"),
        "card number/numbers, credit card number, номер/номера карты/карт",
    ),
    Private(translatable("an account number"), "iban"),
    Private(translatable("an API key"), "api key/ключ/ключа, ключ api"),
)
