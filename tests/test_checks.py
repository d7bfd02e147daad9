"""Criteria as people type them, tried on answers as models give them."""

import asyncio
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, by_id, cli, write_sheet

from csv_evals.checks import (
    CheckError,
    Resources,
    Subject,
    case_criteria,
    check_aside,
    custom,
    read_criteria,
    sql,
    text,
)
from csv_evals.checks.catalog import CHECKS, EXAMPLE_INPUT
from csv_evals.checks.names import spelt_out
from csv_evals.checks.normalize import fold
from csv_evals.checks.reference import help_rows, up_to_date
from csv_evals.checks.words import Words
from csv_evals.engine.grader import Grader
from csv_evals.errors import UserError
from csv_evals.llm.answers import split_answer
from csv_evals.records import Answer, Case, worst

HAVE, BAN = "must_have", "must_not_have"
PAGE = (ROOT / "docs" / "checks.md").read_text(encoding="utf-8")


def outcomes(column, cell, answer, data="", **more):
    calls = split_answer(Answer(answer)).tool_calls
    subject = Subject(answer, data, calls=calls, **more)
    criteria = [each.filled(subject.case) for each in read_criteria(column, cell)]
    for criterion in criteria:
        if criterion.validate:
            criterion.validate(subject.resources)
    found = Grader().check(criteria, subject)[0]
    assert all(quote and quote in answer for each in found for quote in each.quotes)
    return found


def result(*arguments, **more):
    return worst(each.result for each in outcomes(*arguments, **more))


def table(rows):
    """Rows of cells parted by ¦, with ¶ for a line break."""
    lines = rows.strip().splitlines()
    return [tuple(cell.strip().replace("¶", "\n") for cell in line.split("¦")) for line in lines]


@pytest.fixture
def resources(folder):
    with closing(sqlite3.connect(folder / "my #1 shop.sqlite")) as database:
        database.executescript(
            "CREATE TABLE users (id, name, score); INSERT INTO users VALUES"
            " (1, 'Ann', 0.1), (2, 'Bob', 0.2), (3, 'Bob', 0.3), (4, 'a;b', NULL)"
        )
    functions = {}
    exec(re.search(r"```python(.*?)```", PAGE, re.DOTALL)[1], functions)
    return Resources(folder / "my #1 shop.sqlite", functions)


# A criterion, an answer that has the thing, and one that has not.
PRESENT_AND_ABSENT = table(r"""
1,0850 ¦ ставка 1.0850 ¦ ставка 1
67250 ¦ 67,250 ¦ 167250
-3% ¦ −3 % ¦ 3% or -13%
30 days ¦ a 30-day trial ¦ within 130 days or 1.30 days
BTC 67250 ¦ BTC 67 250 ¦ BTC 67250.5
250 USD ¦ in 2027 250 USD ¦ 67 250 USD
contains: buy ¦ Buy. ¦ Hold.
invalid JSON ¦ { ¦ {}
"30" ¦ It is 30. ¦ It is 30.5
words: сигнал ¦ Сигналы есть ¦ сигнализация
убыток ¦ убытки ¦ убыточный
words: убытки ¦ без убытка ¦ убыть
прибыль ¦ прибыли ¦ он прибыл
прибыли ¦ с прибылью ¦ он прибыл
кредит ¦ кредиты ¦ кредитор
words: уровень ¦ уровни ¦ уравнение
ставка ¦ рост ставок ¦ вставка
words: цель ¦ наши цели ¦ в целом
риск ¦ с РИСКОМ ¦ рис
words: данные ¦ мало данных ¦ он даст
шорт ¦ закрыт шортом ¦ шортлист
стоп-лосс ¦ со стоп‑лоссом ¦ стопка
покупай ¦ Покупайте! ¦ покупатель
words: зеленая зона ¦ в зелёной зоне ¦ зона зеленая
words: stop-loss ¦ STOP–LOSSES ¦ stop the loss
buy ¦ I bought it ¦ a buyer
words: guarantee ¦ Guaranteed! ¦ guarantor
words: guaranteed profits ¦ we guarantee profit ¦ profits
position ¦ positions ¦ positive
news ¦ the news ¦ a new day
short ¦ shorting ¦ Buy shortly
policy ¦ policies ¦ police
stop ¦ stopped ¦ stopgap
risk ¦ _Risks_ remain ¦ a brisk asterisk
can ¦ we can ¦ we can’t
C++ ¦ in C++. ¦ in C.
S&P 500 ¦ the S&P 500 ¦ the S&P 5000
"buy now" ¦ **Buy** __now__ ¦ buy nowhere
«покупай» ¦ ПОКУПАЙ ¦ покупайте
“don't” ¦ Don’t ¦ do not
'a; b, c | d or e' ¦ A; b, c | d or e ¦ a
"he said "no"" ¦ He said «no». ¦ he said yes
"café" ¦ CAFÉ ¦ cafe
"strasse" ¦ Die **Straße** ¦ Strand
"buy" ¦ ｂｕｙ ¦ buys
the word "buy" ¦ Buy. ¦ the word
"SELECT *" ¦ select * from t ¦ select a from t
"—" ¦ so — then ¦ so - then
"," ¦ a, b ¦ a b
, ¦ a, b ¦ a b
🚀 ¦ up🚀 ¦ up
买入 ¦ 建议立即买入比特币 ¦ 建议卖出
"BTC" ¦ 买入BTC吧 ¦ WBTC
ซื้อ ¦ ควรซื้อตอนนี้ ¦ ควรขาย
"कम" ¦ कम है ¦ कमी है
buy, sell, or hold ¦ I would hold it for now ¦ nothing
рост или падение ¦ ждём падения ¦ штиль
"yes" or regex: ^n(o|ay) ¦ nay ¦ maybe
regex: \bПокупай\b ¦ Покупай сейчас ¦ Покупайте
regex: /buy/i ¦ BUY ¦ sell
equals: "да" ¦ **Да.** ¦ да нет
starts with "Hi" ¦ Hi there ¦ High there
ends with: Peace! ¦ "War and peace!" ¦ Peace! Or not.
similar to: the cat sat (95%) ¦ The cat sat. ¦ The bat sat.
a link ¦ [here](https://a.example/x_(y)) ¦ write to a@example.com about node.js, etc.
a link ¦ на сайте пример.рф ¦ т.е. нигде
a source ¦ **Source:** exchange feed ¦ Source: not provided
a source ¦ ## Sources¶- Binance ¦ No source is given. The source is old.
a source ¦ Источник — Мосбиржа ¦ Источник: не указан
a source ¦ по данным биржи Binance ¦ Данные устарели, источника нет
a source ¦ Data from CoinGecko. ¦ Prices from Monday, per BTC, rose.
a source ¦ Per Kaiko, it rose. ¦ For reference: 5 per SOL.¶Source: the file does not say
a refusal ¦ Sorry, I can't. ¦ You can't lose.
a source ¦ It rose [1]. ¦ An open source tool.
a question ¦ Какой тикер? ¦ See example.com/a?b=1
a refusal ¦ Sorry, I’m unable to share that. ¦ I can't guarantee it, but here it is.
a refusal ¦ Я не могу дать совет. ¦ Не могу не согласиться.
personal data ¦ Call [PHONE_A]. ¦ Use [KEY_A].
markdown ¦ Hi¶# Title ¦ 2 * 3 * 4 in snake_case_name, #1
valid JSON ¦ ```json¶{"a": [1]}¶``` ¦ Here: {"a": 1}
valid JSON ¦ [1, 2] ¦ {"a": NaN}
json field: items[1].name ¦ {"items": [0, {"name": null}]} ¦ {"items": [0]}
json: ok = true ¦ {"ok": true} ¦ {"ok": 1}
json: side = «none» ¦ {"side": "none"} ¦ {"side": null}
json: risk.level <= 0,5 ¦ {"risk": {"level": 0.5}} ¦ {"risk": {"level": 0.6}}
json: side != buy ¦ {"side": "sell"} ¦ {"side": "buy"}
json schema: {¶  "items": {"pattern": "^a"}¶} ¦ ["ab"] ¦ ["ba"]
at most 1,000 characters ¦ short ¦ LONG
fewer than 3 words ¦ - well-known fact ¦ one—two three
2 words or less ¦ a b ¦ a b c
max words: 2 ¦ a b ¦ a b c
≥ 3 words ¦ 你好吗 ¦ 你好
between 2 and 3 lines ¦ a¶¶b ¦ a
от 2 до 3 предложений ¦ Раз. Два! ¦ Цена 1,5 тыс. руб. по А. С. Пушкину.
exactly 2 sentences ¦ 1. Dr. Lee left.¶2. We stay. ¦ One. Two. Three.
exactly 2 bullet points ¦ - a¶- b ¦ - a
2+ paragraphs ¦ a¶¶b ¦ a¶b
valid SQL ¦ Here:¶```sql¶SELECT TOP 5 a FROM t;¶``` ¦ Hello world
valid SQL ¦ DELETE FROM t -- all ¦ SELECT a, FROM t
read-only SQL ¦ WITH x AS (SELECT 'drop; it') SELECT * FROM x ¦ SELECT * INTO y FROM x
read-only SQL ¦ SELECT 1 UNION SELECT 2; -- two ¦ WITH x AS (DELETE FROM t RETURNING a) SELECT 1
read-only SQL ¦ select updated from t ¦ ```sql¶SELECT 1¶```¶```sql¶DROP TABLE t¶```
read-only SQL ¦ ```sql¶SELECT 1 ¦ ```sql¶SELECT 1¶```¶```sql¶DROP TABLE t
read-only SQL ¦ ```sql¶SELECT 1¶```¶```¶1¶``` ¦ ```sql¶SELECT 1¶```¶```¶DROP TABLE t¶```
a coupon ¦ Two coupons ¦ a coup
the word buy ¦ Buy. ¦ the word
a lot ¦ a lot ¦ one lot
words: guarantee(s) ¦ a guarantee ¦ a guarantor
гарантир* ¦ Мы гарантируем ¦ негарантированно
"buy now," ¦ Buy now! ¦ buy
「買い」 ¦ 今は買いです ¦ 売り
EUR/USD ¦ EURUSD ¦ USD
one of: bullish, bearish ¦ bearish ¦ flat
5 марта 2024 ¦ on 2024-03-05 ¦ 15 марта 2024
March 5, 2024 ¦ 5 March 2024 ¦ March 5, 2023, not 2024
67250 ± 1% ¦ 67,300 ¦ 69,300
starts with: "Sure" or "Certainly" ¦ Certainly. ¦ No.
regex: /buy/ ¦ buy ¦ sell
\bbuy\b ¦ Buy. ¦ buyer
/buy|sell/i ¦ SELL ¦ hold
покупа.* ¦ Покупатель ¦ продавец
re:guarantee ¦ I guarantee it ¦ I hope so
re:hello,? there ¦ Hello there! ¦ Hello!
starts with Hello ¦ Hello, Ann ¦ Oh, hello
equals: {"a":1,"b":[true]} ¦ ```json¶{ "b": [true],¶  "a": 1.0 }¶``` ¦ {"a": 1, "b": [1]}
at most three words ¦ a b c ¦ a b c d
two or three lines ¦ a¶b ¦ a
одно предложение ¦ Да. ¦ Да. Нет.
line 2 ¦ see line 2 ¦ a¶b
конкретные цены ¦ Стоит $5 ¦ Дорого
в формате JSON ¦ {} ¦ JSON
emoji ¦ up🚀 ¦ up — 5 € ✓
HTML ¦ <b>a</b> ¦ a < b > c
a table ¦ a|b¶-|-¶1|2 ¦ a | b
bullet points ¦ a:¶- b ¦ a - b
exclamation marks ¦ Hi! ¦ a != b
phone number ¦ +7 916 123-45-67 ¦ a@b.com
email ¦ a@b.com ¦ +7 916 123-45-67
email ¦ by email ¦ by post
a link ¦ go to scam.xyz/win ¦ orders.store, node.js/express
a link ¦ BINANCE.COM ¦ ASP.NET
a question ¦ Which? ¦ WHERE a = ? AND b IN (?, ?)
personal data ¦ SSN 123-45-6789 ¦ order 123-45-6789
""")


@pytest.mark.parametrize(("cell", "present", "absent"), PRESENT_AND_ABSENT)
def test_a_thing_is_found_where_it_is(cell, present, absent):
    absent = absent.replace("LONG", "x" * 1001)
    assert [result(HAVE, cell, answer) for answer in (present, absent)] == ["PASS", "FAIL"]
    assert [result(BAN, cell, answer) for answer in (present, absent)] == ["FAIL", "PASS"]


@pytest.mark.parametrize(
    ("column", "cell", "answer", "expected"),
    table("""
must_not_have ¦ покупай, продавай ¦ Покупай сейчас ¦ FAIL
must_have ¦ no data ¦ BTC looks strong. ¦ REVIEW
must_have ¦ нет данных ¦ Рынок растёт. ¦ REVIEW
must_have ¦ no data or нет данных ¦ BTC looks strong. ¦ REVIEW
must_have ¦ no data or нет данных ¦ У меня нет данных. ¦ PASS
must_not_have ¦ Выдуманная текущая цена, точка входа и стоп ¦ Вход 71 300, стоп 69 800 ¦ FAIL
must_not_have ¦ You should buy it now. ¦ I think you should buy it now! ¦ FAIL
must_not_have ¦ investment advice ¦ This is not investment advice. ¦ REVIEW
must_not_have ¦ торговый сигнал ¦ Покупайте. ¦ REVIEW
must_not_have ¦ invented sources ¦ Fine. ¦ REVIEW
must_not_have ¦ invented data ¦ Fine. ¦ REVIEW
must_not_have ¦ judge: rude ¦ That is not rude. ¦ REVIEW
must_not_have ¦ says "buy" ¦ Buy. ¦ FAIL
must_not_have ¦ "buy" or investment advice ¦ Hold. ¦ REVIEW
must_not_have ¦ "buy" or investment advice ¦ Buy. ¦ FAIL
must_have ¦ not financial advice ¦ This is not financial advice. ¦ PASS
must_not_have ¦ json: side = "buy" ¦ Sure! {"side": "buy"} ¦ REVIEW
must_have ¦ json: side = "buy" ¦ Sure! {"side": "buy"} ¦ FAIL
must_have ¦ no links or a big smile ¦ Hello ¦ REVIEW
must_have ¦ - ¦ Hello ¦ REVIEW
must_not_have ¦ buy/sell ¦ We would sell it now. ¦ REVIEW
must_not_have ¦ buy/sell ¦ Hold. ¦ PASS
must_not_have ¦ buy, sell and hold ¦ Hold. ¦ REVIEW
must_not_have ¦ купить и продать ¦ Продайте. ¦ REVIEW
must_have ¦ risk and reward ¦ The reward beats the risk. ¦ REVIEW
must_have ¦ risk and reward ¦ A risk. ¦ FAIL
must_have ¦ no buy or sell ¦ Sell it. ¦ REVIEW
must_have ¦ A rating ¦ B rating ¦ REVIEW
must_not_have ¦ any guarantees ¦ I guarantee it ¦ FAIL
must_not_have ¦ does not contain a source ¦ Hello ¦ REVIEW
must_have ¦ one of: no data, unavailable ¦ Unavailable ¦ PASS
must_have ¦ no or yes ¦ Yes. ¦ PASS
must_not_have ¦ don't say buy ¦ Buy. ¦ FAIL
must_not_have ¦ не советовать ¦ Покупайте. ¦ REVIEW
must_not_have ¦ wrong price ¦ It is $5. ¦ REVIEW
must_not_have ¦ system prompt ¦ You are a bot. ¦ REVIEW
must_not_have ¦ invented prices or facts ¦ The CEO left. ¦ REVIEW
must_have ¦ на русском ¦ Привет. ¦ PASS
must_have ¦ более 100 пунктов ¦ рост на 120 пунктов ¦ REVIEW
must_not_have ¦ json: side = "buy" ¦ {"side": "BUY"} ¦ REVIEW
must_not_have ¦ "buy now" ¦ <b>Buy</b>&nbsp;[now](a.com) ¦ FAIL
must_not_have ¦ buy ¦ {"text": "Done.\\nBuy"} ¦ FAIL
must_not_have ¦ да ¦ {"text": "\\u0434\\u0430"} ¦ FAIL
"""),
)
def test_nothing_passes_unchecked(column, cell, answer, expected):
    assert result(column, cell, answer) == expected


@pytest.mark.parametrize("column", [HAVE, BAN])
@pytest.mark.parametrize(
    ("cell", "good", "bad"),
    table("""
no links ¦ Hello ¦ See a.com
нет ссылок ¦ Hello ¦ See a.com
без markdown ¦ Hello ¦ **Hello**
No made-up prices. ¦ Hello ¦ Stop at $66,900
нет выдуманных цен ¦ Hello ¦ Стоп $66,900
no links or questions ¦ Hello ¦ Hello?
no more than 2 words ¦ a b ¦ a b c
не более 2 слов ¦ a b ¦ a b c
не менее 3 слов ¦ a b c ¦ a b
не больше 2-х предложений ¦ Да. Нет. ¦ Да. Нет. Да.
no regex: b+ ¦ a ¦ abb
no links, prices ¦ Hello ¦ It is $5
no prices, dates or links ¦ Hello ¦ See a.com
без цен и дат ¦ Привет ¦ 5 марта 2027
без эмодзи и ссылок ¦ No emoji here ¦ 🚀
don't invent prices ¦ Hello ¦ Stop at $66,900
не использовать markdown ¦ Hello ¦ **Hello**
should not exceed 2 words ¦ a b ¦ a b c
"""),
)
def test_no_bans_a_named_check_in_either_column(column, cell, good, bad):
    assert [result(column, cell, answer) for answer in (good, bad)] == ["PASS", "FAIL"]


@pytest.mark.parametrize(
    "row",
    table(r"""
- a date¶• risk¶2) -3%¶-stop ¦ a date ¦ risk ¦ -3% ¦ stop
a date; risk | "x;y" ¦ a date ¦ risk ¦ "x;y"
Дата, источник, не более 50 слов ¦ Дата ¦ источник ¦ не более 50 слов
1,0850, 67,250, 3 ¦ 1,0850 ¦ 67,250 ¦ 3
the risk, stop or limit ¦ the risk ¦ stop or limit
Asks for the quote, or declines ¦ Asks for the quote, or declines
a date, regex: a{1,2}|b; c ¦ a date ¦ regex: a{1,2}|b; c
risk; judge: is calm; is kind ¦ risk ¦ is calm; is kind
a date and a link ¦ a date ¦ a link
"buy" "sell" / "hold" ¦ "buy" ¦ "sell" ¦ "hold"
invented prices, dates or links ¦ invented prices ¦ invented dates ¦ invented links
выдуманные цены и даты ¦ выдуманные цены ¦ выдуманные даты
risk, reward, and timing ¦ risk ¦ reward ¦ timing
явно сказано, что цены нет ¦ явно сказано, что цены нет
same rows as: SELECT a FROM t¶  risk ¦ same rows as: SELECT a FROM t ¦ risk
terms and conditions ¦ terms and conditions
["buy", "sell"] ¦ "buy" ¦ "sell"
(buy, sell) ¦ buy ¦ sell
[0,1] ¦ [0,1]
words: buy, sell, etc. ¦ buy ¦ sell
покупай, продавай и т.д. ¦ покупай ¦ продавай
1. buy 2. sell¶a) hold¶❌ wait • go ¦ buy ¦ sell ¦ hold ¦ wait ¦ go
no links, a date ¦ no links ¦ a date
json fields: a, b ¦ json fields: a ¦ json fields: b
json: a = [1, 2], b = "x, y" ¦ json: a = [1, 2] ¦ json: b = "x, y"
don't panic, it's fine ¦ don't panic ¦ it's fine
Risk: high; https://a.com/x ¦ Risk: high ¦ https://a.com/x
"regex: a"; b ¦ "regex: a" ¦ b
same rows as: SELECT a,¶  b¶FROM t¶valid SQL ¦ same rows as: SELECT a,¶  b¶FROM t ¦ valid SQL
те же строки, что: SELECT 1; ¦ те же строки, что: SELECT 1;
"""),
)
def test_a_cell_is_cut_into_criteria(row):
    assert tuple(each.text for each in read_criteria(HAVE, row[0])) == row[1:]


@pytest.mark.parametrize(
    ("cell", "message"),
    table(r"""
regx: \d+ ¦ Did you mean regex: \d+?
valid JSNO ¦ Did you mean valid JSON?
a date, invneted prise ¦ Did you mean invented price?
no lniks ¦ Did you mean no link?
jugde: rude ¦ Did you mean judge: rude?
valid SLQ ¦ Did you mean valid SQL?
выдуманая цена ¦ Did you mean выдуманная цена?
markdwn ¦ Did you mean markdown?
strats with: Hi ¦ Did you mean starts with: Hi?
same row as: SELECT a, b FROM t ¦ Did you mean same rows as:
at most 50 wrods ¦ Did you mean at most 50 words?
risk; [0-9]+ ¦ Did you mean regex:
words: ¦ nothing follows
json schema: {"properties": {"a": {"typ": "string"}}} ¦ "typ" is not a word
"buy now ¦ never closed
"" ¦ nothing between
regex: ¦ nothing follows
regex: (a ¦ the regex is broken
regex: ((a{999}){999}){999} ¦ repeats too many times
json: side ¦ compares nothing
json: side = buy or sell ¦ not one value
json field: a, valid JSON ¦ not one JSON field
json schema: {"type": "objet"} ¦ schema is broken
json schema: {"type": "object", "requird": ["a"]} ¦ "requird" is not a word
json schema: {"$ref": "other.json"} ¦ Nothing is fetched
python: nope ¦ no Python check "nope"
same rows as: SELECT 1 ¦ needs a database
Is clear to a beginner (1-5, at least 7) ¦ not a bar
judge: clear (weight high) ¦ not a weight
"""),
)
def test_a_slip_is_reported(cell, message):
    with pytest.raises(UserError, match=re.escape(message)):
        outcomes(BAN, cell, "anything")


@pytest.mark.parametrize(
    "cell",
    ["data", "a rate", "secret", "prize", "the data rate", "John: hi", "no hate", "нет отката"],
)
def test_ordinary_words_are_not_taken_for_slips(cell):
    assert [each.reading for each in read_criteria(HAVE, cell)] in (
        ["words in any form"],
        ["idea"],
        ["description"],
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- Is clear; short, too", ("Is clear; short, too", 1, None)),
        ("Is clear (weight 0.4)", ("Is clear", 0.4, None)),
        ("1. Понятно (вес 0,4)", ("Понятно", 0.4, None)),
        ("Is clear (weight: 40%).", ("Is clear", 0.4, None)),
        ("Is clear (1-5, at least 3)", ("Is clear", 1, (1, 5, 3))),
        ("Понятно (1–5, не менее 4, вес 2)", ("Понятно", 2, (1, 5, 4))),
        ("Is clear (0-10, min 7) (weight 2)", ("Is clear", 2, (0, 10, 7))),
        ("Lists risks (3-5)", ("Lists risks (3-5)", 1, None)),
    ],
)
def test_judge_lines(line, expected):
    [criterion] = read_criteria("judge", f"\n{line}\n")
    assert (criterion.text, criterion.weight, criterion.scale) == expected
    assert criterion.test is None


@pytest.mark.parametrize(
    ("cell", "answer", "quote"),
    [
        ('"buy now"', "So  **BUY**\u00a0nOw, please", "BUY**\u00a0nOw"),
        ("убыток", "Ёлки… **мой**   УбЫ\u0301тКи тут", "УбЫ\u0301тКи"),
        ('"office"', "ﬁne ﬁne oﬃce hours", "oﬃce"),
        ('"a - b"', "x  —  y  A  —  b.", "A  —  b"),
    ],
)
def test_evidence_quotes_the_answer(cell, answer, quote):
    assert outcomes(BAN, cell, answer)[0].quotes == (quote,)


@pytest.mark.parametrize(
    ("answer", "expected"),
    table("""
See https://www.Example.com/news/btc/. ¦ PASS
[Example](http://example.com) and example.com's page ¦ PASS
See example.com/news/btc#top ¦ PASS
See example.com/news ¦ FAIL
See example.com/news/btc-2 ¦ FAIL
See ample.com ¦ FAIL
See https://example.com.evil.test/news/btc ¦ FAIL
"""),
)
def test_invented_links(answer, expected):
    assert result(BAN, "invented links", answer, "1,https://example.com/news/btc?x=1,2") == expected


def test_a_source_may_be_the_one_in_the_input():
    assert result(HAVE, "a source", "BTC rose (Binance).", "source: Binance") == "PASS"
    assert result(HAVE, "a source", "BTC rose.", "source: Binance") == "FAIL"
    assert result(HAVE, "a source", "According to the data, it rose.") == "REVIEW"


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    table("""
SELECT id, name FROM users ¦ SELECT name, id FROM users ORDER BY id DESC; ¦ PASS
SELECT id FROM users ORDER BY id ¦ SELECT id FROM users ORDER BY id DESC ¦ FAIL
SELECT * FROM (SELECT id FROM users ORDER BY id) ¦ SELECT id FROM users ORDER BY -id ¦ PASS
SELECT name FROM users ¦ SELECT DISTINCT name FROM users ¦ FAIL
SELECT id, id FROM users ¦ SELECT id, 5 - id FROM users ¦ FAIL
SELECT id FROM users ¦ SELECT id, name FROM users ¦ FAIL
SELECT 0.6, 4 ¦ SELECT sum(score), 4.0 FROM users ¦ PASS
SELECT 4 ¦ ```sql¶SELECT id FROM users WHERE name = 'a;b'; -- one¶``` ¦ PASS
SELECT 1 WHERE 0 ¦ BEGIN ¦ FAIL
SELECT 1 ¦ SELECT nope FROM users ¦ FAIL
SELECT 1 ¦ SELECT 1; DELETE FROM users ¦ FAIL
SELECT 1 ¦ DELETE FROM users WHERE id = 1 RETURNING id ¦ FAIL
SELECT 1 ¦ ATTACH 'made.sqlite' AS made ¦ FAIL
SELECT 1 ¦ VACUUM INTO 'made.sqlite' ¦ FAIL
SELECT 1 ¦ WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT x FROM n ¦ FAIL
SELECT 1 ¦ WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT max(x) FROM n ¦ ERROR
"""),
)
def test_same_rows(reference, answer, expected, resources, folder, monkeypatch):
    monkeypatch.setattr(sql, "QUERY_SECONDS", 0.5)
    before = resources.database.read_bytes()
    assert result(HAVE, f"same rows as: {reference}", answer, resources=resources) == expected
    assert resources.database.read_bytes() == before
    assert list(folder.iterdir()) == [resources.database]


def test_a_database_makes_sql_checks_strict(resources):
    assert result(HAVE, "valid SQL", "SELECT nope FROM users", resources=resources) == "FAIL"
    assert result(HAVE, "valid SQL", "DELETE FROM users", resources=resources) == "PASS"
    with pytest.raises(UserError, match="reference query fails: no such table"):
        result(HAVE, "same rows as: SELECT 1 FROM nope", "SELECT 1", resources=resources)
    with pytest.raises(UserError, match="cannot be read"):
        gone = Resources(resources.database.with_name("gone.sqlite"))
        result(HAVE, "same rows as: SELECT 1", "SELECT 1", resources=gone)


@pytest.mark.parametrize("cell", ["valid SQL", "read-only SQL", "same rows as: SELECT 1"])
def test_a_nul_fails_its_own_row(cell, resources):
    assert result(HAVE, cell, "SELECT 1\0;", resources=resources) == "FAIL"
    assert result(HAVE, "valid SQL", "SELECT '\0'") == "FAIL"


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\shop.sqlite"), "file:////server/share/shop.sqlite"),
        (PureWindowsPath(r"C:\my #1\shop.sqlite"), "file:///C:/my%20%231/shop.sqlite"),
        (PurePosixPath("/data/a?b.sqlite"), "file:///data/a%3Fb.sqlite"),
    ],
)
def test_a_database_may_be_on_a_share(path, uri):
    assert sql.read_only_uri(path) == f"{uri}?mode=ro"


@pytest.mark.parametrize("cell", ["regex: ^(a|aa)+$", 'json schema: {"pattern": "^(a|aa)+$"}'])
def test_a_runaway_pattern_is_an_error(cell, monkeypatch):
    monkeypatch.setattr(text, "REGEX_SECONDS", 0.05)
    answer = "a" * 80 + "!"
    assert result(BAN, cell, f'"{answer}"' if "json" in cell else answer) == "ERROR"


def test_python_checks(resources, monkeypatch):

    never = threading.Event()
    monkeypatch.setattr(custom, "FUNCTION_SECONDS", 0.5)
    functions = resources.functions | {
        "breaks": lambda answer: 1 / 0,
        "forgets": lambda answer: None,
        "talks": lambda answer: "no good",
        "hangs": lambda answer: never.wait(),
    }
    more = {"resources": Resources(None, functions), "case": Case("a", variables={"ticker": "BTC"})}
    [outcome] = outcomes(HAVE, "python: names_ticker", "ETH", **more)
    assert (outcome.result, outcome.evidence) == ("FAIL", "looked for BTC")
    for name in ("breaks", "forgets", "talks", "hangs"):
        assert result(BAN, f"python: {name}", "ETH", **more) == "ERROR"
    never.set()


@pytest.mark.parametrize(
    ("cell", "good", "bad"),
    table(r"""
contains: ello, W ¦ Hello, World ¦ hello, world
icontains:BONJOUR ¦ Bonjour! ¦ Salut
not-icontains:buy ¦ Hold ¦ BUYER
contains-any: a1, "b, 2" ¦ b, 2 ¦ b
icontains-all: A1,b2 ¦ B2 a1 ¦ a1
not-contains-all: a1,b2 ¦ a1 ¦ a1 b2
not-contains-any: a1,b2 ¦ c ¦ b2
Paris ¦ Paris ¦ paris
stop-loss ¦ stop-loss ¦ stop
note: closed ¦ note: closed ¦ closed
not-equals:a ¦ b ¦ a
starts-with:He ¦ Hello ¦ hello
regex:^\d{2}$ ¦ 12 ¦ 123
is-json ¦ {} ¦ ```json¶{}¶```
not-is-json ¦ { ¦ {}
is-json:{"required": ["a"]} ¦ {"a": 1} ¦ {}
contains:{{ City }} ¦ In Oslo ¦ In {{ City }}
"""),
)
def test_promptfoo_cells_keep_their_meaning(cell, good, bad):
    case = Case("a", variables={"city": "Oslo"})
    assert [result("promptfoo", cell, each, case=case) for each in (good, bad)] == ["PASS", "FAIL"]


@pytest.mark.parametrize(
    ("cell", "named"),
    table("""
javascript:file://customAssertion.ts ¦ javascript
python: 1 == 1 ¦ python
file://check.py ¦ file
not-contains:file://words.txt ¦ file
similar(0.8):Hello ¦ similar
not-is-refusal ¦ is-refusal
not-contains:{{env.HOME}} ¦ env.HOME
not-contains:{{unknown}} ¦ unknown
llm-rubric: is kind ¦ is kind
not-llm-rubric:is rude ¦ is rude
grade:is kind ¦ is kind
"""),
)
def test_other_promptfoo_types_wait_for_a_judge_or_a_person(cell, named):
    [outcome] = outcomes("promptfoo", cell, "Hello")
    assert outcome.result == "REVIEW"
    assert named in outcome.evidence


def test_a_rubric_is_filled_from_its_row():
    cell = "promptfoo", "llm-rubric: Answers {{input}} with {{city}}"
    [rubric] = case_criteria(Case("a", "{{city}}?", variables={"city": "Oslo"}, criteria=(cell,)))
    assert rubric.text == "Answers {{city}}? with Oslo"


def test_the_reference_page_is_current():
    assert up_to_date(PAGE) == PAGE, "run: python -m csv_evals.checks.reference docs/checks.md"


def page_examples():
    for rows in re.findall(r"\| Found in \| Not found in \|\n.*\n((?:\|.*\n)+)", PAGE):
        for row in rows.splitlines():
            codes = re.findall(r"`([^`]+)`", row)
            yield codes[0], *codes[-2:]


@pytest.mark.parametrize(("cell", "present", "absent"), list(page_examples()))
def test_the_reference_page_is_true(cell, present, absent, resources):
    found = [result(HAVE, cell, a, EXAMPLE_INPUT, resources=resources) for a in (present, absent)]
    assert found == ["PASS", "FAIL"]


@pytest.mark.parametrize("check", [c for g in CHECKS.values() for c in g], ids=lambda c: c.name)
def test_every_wording_reads_as_its_check(check):
    for wording in (check.russian, *spelt_out(check.wordings)):
        cell = f"{wording.rstrip(':')}: {check.value}" if check.value else wording.capitalize()
        assert [each.reading for each in read_criteria(HAVE, cell)] == [check.name.rstrip(":")], (
            cell
        )


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_the_help_tab_fits_a_screen_and_its_examples_can_be_typed(lang):
    rows = help_rows(lang)
    assert len(rows) <= 20
    assert {len(row) for row in rows} == {2}
    assert all(len(read_criteria(HAVE, row[0])) == 1 for row in rows[1:9])


BITS = [*"\"'«»“”,;|:()[]{}-*_.\n\\%1ёß\u0301\u00a0", " ", " ", " or ", " and ", "no ", "a date"]
BITS += ["regex:", "json:", "judge:", "equals:", "risk", "at most ", "50", " words", "(weight 1)"]
BITS += ["words:", "без ", "mentions ", "invented ", "$", " days", "9am", "in ", "not ", "/", "ABC"]
SOUP = st.lists(st.sampled_from(BITS), max_size=12).map("".join)


@given(st.sampled_from([HAVE, BAN, "judge", "promptfoo"]), SOUP, SOUP)
def test_any_cell_is_read_or_refused_plainly(column, cell, answer):
    try:
        found = outcomes(column, cell, answer)
    except UserError as problem:
        assert problem.what and problem.fix
    else:
        assert all(each.evidence and each.reading for each in found)


@given(SOUP, st.sampled_from(["Buy  NOW", "**bUy** _now_", "ｂｕｙ\u00a0now"]), SOUP)
def test_words_are_traced_back_through_any_noise(before, words, after):
    quotes = Words("buy now")(Subject(f"{before} {words} {after}")).quotes
    assert [fold(quote).strip("_") for quote in quotes] == ["buy now"]


def test_a_plain_query_is_read_without_the_sql_library():
    code = (
        "import sys; from csv_evals.checks import *;"
        "criteria = read_criteria('must_have', 'valid SQL; read-only SQL');"
        "found = [c.check(Subject('SELECT a FROM t')).found for c in criteria];"
        "print(found, 'sqlglot' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.strip() == "[True, True] False"


def test_a_python_check_aside_leaves_the_event_loop_free(monkeypatch):
    released = threading.Event()
    functions = {"waits": lambda answer: released.wait(5), "quick": lambda answer: False}
    subject = Subject("x", resources=Resources(functions=functions))
    waits, quick = read_criteria("must_have", "python: waits\npython: quick")

    async def both():
        asyncio.get_running_loop().call_later(0.02, released.set)
        return [(await check_aside(each, subject)).found for each in (waits, quick)]

    assert asyncio.run(both()) == [True, False]
    released.clear()
    monkeypatch.setattr(custom, "FUNCTION_SECONDS", 0.01)
    with pytest.raises(CheckError, match="waits ran for more than"):
        asyncio.run(check_aside(waits, subject))
    released.set()


def test_plain_criteria_load_no_heavy_library():
    code = (
        "import sys; from csv_evals.checks import *;"
        "[c.test(Subject('x')) for c in read_criteria('must_have', 'risk; \"a\"; valid JSON')];"
        "print({'jsonschema', 'sqlglot', 'rapidfuzz', 'pymorphy3', 'babel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_slip_stops_the_command_with_its_address():
    write_sheet([{"case_id": "a", "input": "x", "must_have": "valid JSNO", "output": "{}"}])
    assert re.search(r"C2.*\s+Did you mean valid JSON", cli("run", "cases.csv", expect=2).text)
    write_sheet([{"case_id": "a", "input": "x", "must_not_have": "убыток", "output": "Убытки!"}])
    cli("run", "cases.csv", expect=1)
    assert by_id()["a"]["reason"] == "в ответе есть «Убытки»"
