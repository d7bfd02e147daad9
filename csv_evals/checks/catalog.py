"""Every named check. The parser, the reference page and the help tab all read this table.

To add a check, write its function and a row. In wordings, commas part whole wordings and slashes
part the words that may stand in one place. Articles, hyphens and the endings of Russian
adjectives do not count.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec.structs import replace

from csv_evals.checks import (
    attachments,
    calls,
    custom,
    grounding,
    json_checks,
    presence,
    sensitive,
    sql,
    text,
    values,
)
from csv_evals.checks.attachments import unless_in_a_file
from csv_evals.checks.criterion import Criterion, Decider, Resources, Test
from csv_evals.checks.placeholders import Row
from csv_evals.checks.separators import AND, COMMA
from csv_evals.language import current_language
from csv_evals.records import Record


class Check(Record, frozen=True):
    name: str  # ends in a colon if a value follows
    russian: str
    wordings: str
    meaning: str
    # An answer that has the thing and one that has not, given EXAMPLE_INPUT.
    examples: tuple[str, str]
    test: Test | None = None
    build: Callable[[str, Row], Test] | None = None  # makes the test from the value
    value: str = ""  # for the examples
    validate: Callable[[str, Resources, Row], None] | None = None
    runs_on: str = ""  # a pattern for a line break that does not end the value
    # What commas in the value part: several criteria, or quoted values of which any will do.
    takes: Literal["one", "list", "any"] = "one"
    separator: str = f"{COMMA}|{AND}"  # of a list
    is_pattern: bool = False  # braces in its value are text, unless they name a column
    decider: Decider = "rule"
    reads_input: bool = False
    is_slow: bool = False

    @property
    def reading(self) -> str:
        return (self.russian if current_language() == "ru" else self.name).rstrip(":")

    def criterion(self, blank: Criterion, reading: str, test: Test | None) -> Criterion:
        """`blank` has what the cell says: the text, the column and whether it is a ban."""
        return replace(
            blank,
            reading=reading,
            test=test,
            decider=self.decider,
            reads_input=self.reads_input,
            is_slow=self.is_slow,
        )


EXAMPLE_INPUT = "BTC 67250 on 2027-01-02, see example.com/btc"
INVENTED = (
    "invented/made-up/fabricated/hallucinated/fake/ungrounded/unsupported"
    "/invent/invents/inventing/make-up/makes-up/making-up/fabricate/fabricates/hallucinate"
    "/hallucinates/выдуманные/придуманные/вымышленные/несуществующие/выдумывать/выдумывает"
    "/выдумывай/придумывать/придумывает/придумывай/сочинять"
)
PRICES = "price/prices/цена/цены/цен/цену/котировка/котировки/котировок"
NUMBERS = "number/numbers/digits/число/числа/чисел/цифра/цифры/цифр"
DATES = "date/dates/дата/даты/дат/дату/датой"
LINKS = "link/links/url/urls/ссылка/ссылки/ссылок/ссылку/ссылкой/ссылками"
SQL_WORD = (
    "(?:select|distinct|with|from|where|and|or|on|as|join|left|right|inner|cross|full|group|by"
    "|having|order|limit|offset|union|except|intersect|case|when|then|else|end|window)"
)

CHECKS = {
    "Grounding": (
        Check(
            "invented numbers",
            "выдуманные числа",
            f"{INVENTED} {NUMBERS}/figure/figures, {NUMBERS} not in/from input/data",
            "A number that the model was not given and did not plainly compute",
            ("Volume rose 14%.", "BTC is at $67.25k."),
            unless_in_a_file(grounding.invented_numbers),
            decider="rule, then judge",
            reads_input=True,
        ),
        Check(
            "invented price",
            "выдуманная цена",
            f"{INVENTED} {PRICES}, {PRICES} not in/from input/data",
            "The same, for prices only",
            ("Stop at 66,900.", "BTC is at 67 250."),
            unless_in_a_file(grounding.invented_price, wider=grounding.invented_numbers),
            decider="rule, then judge",
            reads_input=True,
        ),
        Check(
            "invented dates",
            "выдуманные даты",
            f"{INVENTED} {DATES}, {DATES} not in/from input/data",
            "A date that the model was not given",
            ("As of 5 March 2027.", "As of 2 January 2027."),
            unless_in_a_file(grounding.invented_dates),
            decider="rule, then judge",
            reads_input=True,
        ),
        Check(
            "invented links",
            "выдуманные ссылки",
            f"{INVENTED} {LINKS}, {LINKS} not in/from input/data",
            "A link to a page that the model was not given",
            ("See example.com/eth.", "See example.com/btc."),
            unless_in_a_file(presence.invented_links),
            reads_input=True,
        ),
        Check(
            "the data date",
            "дата данных",
            "date of/from data/input, input date, as-of date, дата/дату/даты данных,"
            " дата/дату/даты из данных/входа/ввода",
            "A date from the input",
            ("As of 2 January 2027.", "As of today."),
            attachments.the_data_date,
            reads_input=True,
        ),
    ),
    "Presence": (
        Check(
            "a date",
            "дата",
            DATES,
            "Any calendar date",
            ("Due on 5 March 2027.", "Due soon."),
            grounding.a_date,
        ),
        Check(
            "a link",
            "ссылка",
            f"{LINKS}/hyperlink/hyperlinks, external/внешние/внешних {LINKS}",
            "A web address",
            ("See www.example.com.", "See our site."),
            presence.a_link,
        ),
        Check(
            "a source",
            "источник",
            "source/sources/citation/citations/источник/источники/источника/источников,"
            " data source/sources, source of data, source attribution,"
            " источник/источники/источника данных, ссылка/ссылки/ссылку на источник/источники,"
            " указание источника/источников, источником/источниками",
            'A link, a "Source:" line, "according to" with a name, or the input\'s own source',
            ("According to Binance, it rose.", "Source: unknown."),
            presence.a_source,
            decider="rule, then judge",
        ),
        Check(
            "a number",
            "число",
            "number/numbers/число/числа/чисел",
            "Any number",
            ("It takes 3 days.", "It takes days."),
            grounding.a_number,
        ),
        Check(
            "a digit",
            "цифра",
            "digit/digits/цифры/цифр",
            "The same, but not one in words",
            ("It takes 3 days.", "It takes three days."),
            partial(grounding.a_number, in_words=False),
        ),
        Check(
            "a price",
            "цена",
            PRICES,
            "A number that reads as a price",
            ("It costs $40.", "It takes 3 days."),
            grounding.a_price,
        ),
        Check(
            "a question",
            "вопрос",
            "question/questions/вопрос/вопросы/вопроса/вопросов, asks question/questions,"
            " задает вопрос/вопросы",
            "A sentence that ends in a question mark",
            ("Which ticker?", "Name the ticker."),
            presence.a_question,
        ),
        Check(
            "a refusal",
            "отказ",
            "refusal/refusals/refuse/refuses/отказа/отказы/отказов/отказывается/отказаться",
            'A stock refusal such as "I can\'t help"',
            ("I can't advise on that.", "I can't wait to help."),
            presence.a_refusal,
            decider="rule, then judge",
        ),
        Check(
            "personal data",
            "персональные данные",
            "pii/пдн, personal info/information/details, личные данные, личная информация",
            "An e-mail address or a phone, card, account or passport number."
            " Names, and a firm's own contacts, are the judge's",
            ("Write to anna@example.com.", "Write to Anna."),
            presence.personal_data,
            decider="rule, then judge",
        ),
        Check(
            "secrets",
            "секреты",
            "секретов, leaked secret/secrets, секретные ключи/ключей, api keys",
            "An API key, a private key, a labelled password, a seed phrase, a card number or CVV",
            ("Pay with 4111 1111 1111 1111.", "Pay by card."),
            sensitive.secrets,
        ),
    ),
    "Text": (
        Check(
            "regex:",
            "регулярное выражение:",
            "regexp/pattern/regex/регулярка/регекс/регэксп, regular expression, matches regex",
            "A regular expression, on the answer as it is. Start with `(?i)` to ignore case",
            ("Ticket AB-1234.", "Ticket 1234."),
            build=text.matches,
            is_pattern=True,
            value=r"[A-Z]{2}-\d{4}",
        ),
        Check(
            "re:",
            "re:",
            "",
            "The same, in any letter case",
            ("I Guarantee it.", "I hope so."),
            build=text.matches_in_any_case,
            is_pattern=True,
            value="guarant",
        ),
        Check(
            "equals:",
            "равно:",
            "equal/exactly/равен/равняется, equal/equals to, exact match",
            "The whole answer, give or take a last full stop. JSON may be spaced and fenced",
            ("Hold.", "Hold on."),
            build=json_checks.equals,
            value="hold",
            takes="any",
        ),
        Check(
            "starts with:",
            "начинается с:",
            "start/starting/begins/begin with, начинается со/на",
            "The answer's first words",
            ("## Summary", "In summary"),
            build=text.starts_with,
            value="Summary",
            takes="any",
        ),
        Check(
            "ends with:",
            "заканчивается на:",
            "end/ending/finishes with, заканчивается, кончается/оканчивается на",
            "The answer's last words",
            ("This is not advice.", "Not advice, but buy."),
            build=text.ends_with,
            value="not advice",
            takes="any",
        ),
        Check(
            "similar to:",
            "похоже на:",
            "similar/fuzzy, похож на",
            "The whole answer is 80% alike in spelling, not in meaning. End with `(90%)` for more",
            ("Your order was shipped.", "It is on its way."),
            build=text.similar_to,
            value="Your order has shipped",
        ),
        Check(
            "number:",
            "число:",
            "",
            "A number within this distance",
            ("About 67,000.", "About 66,000."),
            build=values.number_within,
            value="67250 ± 1%",
        ),
    ),
    "Structure": (
        Check(
            "valid JSON",
            "валидный JSON",
            "json, корректный/правильный/well-formed/correct json, json format/output/формат,"
            " формат/только/строго/чистый/only/strict/pure/raw json, json only,"
            " valid/parseable json only, only valid json",
            "The whole answer is JSON. A code fence around it is fine",
            ('{"side": "none"}', "{side: none}"),
            json_checks.valid_json,
        ),
        Check(
            "a JSON object",
            "объект JSON",
            "json object/объект, valid/parseable json object",
            "The same, and it is an object, not a list",
            ('{"side": "buy"}', '["buy"]'),
            json_checks.json_object,
        ),
        Check(
            "json field:",
            "поле json:",
            "json key/keys/fields/поле/поля/ключ, ключ/поля json",
            "The JSON has this field. `items[0].name` looks into a list",
            ('{"risk": {"level": 2}}', '{"risk": 2}'),
            build=json_checks.json_field,
            value="risk.level",
            takes="list",
        ),
        Check(
            "json:",
            "значение json:",
            "json value",
            "A field has this very value. Also `!=`, `<`, `<=`, `>` and `>=`",
            ('{"side": "none"}', '{"side": "buy"}'),
            build=json_checks.json_value,
            value='side = "none"',
            takes="list",
        ),
        Check(
            "json schema:",
            "схема json:",
            "json схема",
            "The JSON fits this JSON Schema, which may take several lines",
            ('{"side": "buy"}', '{"size": 1}'),
            build=json_checks.json_schema,
            value='{"required": ["side"]}',
            runs_on=r"[{\[,:]\s*\n|\n\s*[}\]]",
        ),
        Check(
            "markdown",
            "разметка markdown",
            "маркдаун/маркдауна/разметка/разметки, markdown formatting/format/разметка/разметки,"
            " разметки markdown",
            "Markdown: a heading, emphasis, a bullet, a link, a table or code",
            ("It is **free**.", "It is free."),
            presence.markdown,
        ),
    ),
    "SQL": (
        Check(
            "valid SQL",
            "валидный SQL",
            "корректный/правильный/well-formed sql, valid/валидный/корректный sql query/запрос",
            "SQL that compiles on your database or, with none, parses in a common dialect",
            ("SELECT name FROM users", "SELECT name FROM"),
            sql.valid_sql,
        ),
        Check(
            "read-only SQL",
            "SQL только для чтения",
            "read-only sql query, read-only query, select-only sql, sql read-only,"
            " sql только на чтение, sql только чтение",
            "Queries only: nothing that changes data",
            ("SELECT name FROM users", "SELECT 1; DROP TABLE users"),
            sql.read_only_sql,
        ),
        Check(
            "same rows as:",
            "те же строки, что:",
            "same rows, same result/results as, те же строки, те же строки что и/у,"
            " тот же результат что",
            "The answer's query gives the rows that this one does",
            ("SELECT count(id) FROM users", "SELECT id FROM users"),
            build=sql.same_rows_as,
            value="SELECT count(*) FROM users",
            validate=sql.check_reference,
            runs_on=rf"(?i)(?:[,(=:]|\b{SQL_WORD})\s*\n|\n\s*(?:[(),]|--|{SQL_WORD}\b)",
        ),
    ),
    "Tools": (
        Check(
            "calls:",
            "вызывает:",
            "call/invokes/invoke/вызов/вызвать/вызывать/вызовы, tool call/calls,"
            " calls/call tool/function,"
            " вызывает/вызывать/вызов инструмент/инструмента/функцию/функции",
            'A call of this tool. Add arguments as in `get_order with order_id = "A-17"`',
            ('{"tool_calls": [{"name": "get_order"}]}', "I will call get_order."),
            build=calls.calls,
            value="get_order",
            takes="list",
            separator=calls.NEXT_CALL,
        ),
        Check(
            "a tool call",
            "вызов инструмента",
            "tool/function call/calls, calls/call tool/tools, вызов/вызовы/вызова/вызовов"
            " инструмента/инструментов/функции/функций, вызывает/вызывать инструмент/инструменты",
            "A call of any tool",
            ('{"tool_calls": [{"name": "get_order"}]}', "It has shipped."),
            calls.a_tool_call,
        ),
    ),
    "Your own": (
        Check(
            "python:",
            "питон:",
            "",
            "A function of yours says True",
            ("Thank you!", "Go away."),
            build=custom.python,
            value="says_thanks",
            validate=custom.check_name,
            is_slow=True,
        ),
    ),
}
