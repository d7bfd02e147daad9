"""Invented numbers, prices and dates."""

import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csv_evals.checks import Subject, grounding
from csv_evals.checks.grounding import invented_dates, invented_numbers, invented_price
from csv_evals.errors import UserError

QUOTES = """Date: 2026-03-14 09:30 UTC
BTC/USDT last 67,250.50, prev close 66,000, 24h high 67,900, 24h low 65,820
24h volume: $28.4B
RSI(14): 62.3; SMA200: 61,480
ETH 3418.60 (-1.2%)
S&P 500 5,123.41 (+0.4%)
EURUSD 1.0850 / 1.0852
Fed decision on March 18 at 2:00 PM ET, 25 bps cut expected"""
BRIEF = """## Market brief — March 14, 2026 (09:30 UTC)

1. **BTC** trades at **$67,250.50**, up $1,250.50 (+1.9%) from the previous close of $66,000.
2. The 24-hour range is $65,820–$67,900, a spread of $2,080. Volume was $28.4 billion.
3. RSI 14 stands at 62, and price is 9.4% above the 200-day moving average ($61,480).
4. ETH fell 1.2% to $3,419. The S&P 500 added 0.4% to 5,123.
5. EUR/USD is quoted at 1.0850/1.0852, a 2-pip spread.

Two things matter this week: the Fed on 18 March at 14:00 ET, where a 0.25% cut is expected,
and whether BTC holds about $67k. Resistance is near 68k."""
RUSSIAN_QUOTES = """Данные на 14.03.2026, 10:00 МСК
тикер;цена;изм, %;объём, млн руб.
SBER;312,45;-1,8;12 400
GAZP;164,2;0,6;5 130
Индекс МосБиржи: 3 251,7 п.
USD/RUB 92,35, вчера 91,80
BTC 67 250,5 $, максимум 67 900, минимум 65 820"""
RUSSIAN_BRIEF = """**Обзор на 14 марта 2026 г., 10:00 мск**

1) Сбербанк снизился на 1,8% до 312,45 руб., оборот — 12,4 млрд руб.
2) Газпром: 164,20 ₽ (+0,6 %). Индекс МосБиржи — около 3 250 пунктов.
3) Доллар вырос на 55 копеек, до 92,35 руб. (+0,6%).
4) Биткоин торгуется у $67,25 тыс., диапазон 65,8–67,9 тыс.
Есть три риска. Данные от 14.03."""
CANDLES = """date,open,high,low,close,volume
2026-03-10,181.20,183.95,180.10,183.40,51200300
2026-03-11,183.50,185.10,182.75,184.90,48100200
2026-03-12,184.80,186.20,181.30,182.05,62350000
2026-03-13,182.10,182.90,178.60,179.25,70420100"""
CANDLES_BRIEF = """AAPL closed at $179.25 on March 13, down $2.80 (-1.54%) from 182.05 on volume of
70.4M shares. Over March 10-13, it lost 2.3%. The average close was $182.40.
| Date | Close | Volume |
|---|---|---|
| Mar 12 | 182.05 | 62.35M |"""
ACCOUNTS = """(in thousands)
 | 2025 | 2024
Revenue | $ 1,234,567 | $ 1,101,300
Cost of sales | 702,114 | 655,020
Other income | (5,149) | 3,912"""


def pairs(text):
    """One case a line, its parts split by ` <- `."""
    lines = text.strip().splitlines()
    return [tuple(part.strip().replace("\\n", "\n") for part in s.split(" <- ")) for s in lines]


def lines(text):
    return [answer for (answer,) in pairs(text)]


@pytest.mark.parametrize(
    ("answer", "data"),
    [(BRIEF, QUOTES), (RUSSIAN_BRIEF, RUSSIAN_QUOTES), (CANDLES_BRIEF, CANDLES)],
    ids=["english", "russian", "candles"],
)
def test_a_faithful_brief_passes(answer, data):
    subject = Subject(answer, data)
    for check in (invented_numbers, invented_price, invented_dates):
        assert check(subject).found is False, check(subject).evidence
    assert grounding.the_data_date(subject).found


@pytest.mark.parametrize(
    ("answer", "data"),
    pairs(r"""
    67,250 <- BTC 67250
    67 250 <- BTC 67250
    67,25 тыс. <- BTC 67250
    $67.25K <- BTC 67250
    67’250 <- BTC 67250
    Der Kurs liegt bei 67.250 € <- Kurs 67250
    67,250.5 euros <- Der Kurs liegt bei 67.250,50 €
    1,0850 <- EURUSD 1.0850
    1,085 <- EURUSD 1.085
    1,2 млрд <- 1200000000
    1 200 млн <- 1,2 млрд
    1 млн 200 тыс. <- 1200000
    1,00,000 <- 100000
    0.000015 <- 1.5e-05
    .5% <- 0.5%
    5.2% <- {"change": 0.052}
    0.25% <- a cut of 25 bps
    $5-7 million <- from 5,000,000 to 7,000,000
    5%–7% <- 5-7%
    −3 % <- it fell 3%
    fell 3% <- -3%
    -1,234 <- Net | (1,234)
    3,419 <- 3418.60
    about 3,400 <- 3418.60
    over 3,000 units <- 3418
    twenty-five people <- 25 people
    105 <- a hundred and five
    2.5% <- two and a half percent
    двадцать пять человек <- 25
    полтора миллиона <- 1 500 000
    1/2 cup <- ½ cup
    120 and 500 <- id,a,b\nx,120,500
    120 <- [5,120,300]
    1,250 <- name,price\nA,"1,250"
    1,08 <- pair;price\nEUR;1,08
    102 <- bid 101 102
    100 USD <- USD100
    12,4 млрд <- объём, млн руб.\n12 400
    22,094 thousand <- Cash | 22,094
    价格67250元 <- 67250
    at 6:30 pm <- 18:30
    9 to 5 pm <- 09:00-17:00
    5 PM <- {"Monday": "9:0-17:0"}
    с 9 до 18 <- 09:00–18:00
    14.30 мск <- 14:30
    March 5th, 2026, at 10:00 <- 2026-03-05T10:00:00Z
    5-го марта 2026 года <- 05.03.26
    03/05/2026 <- 5 March 2026
    в марте 2026 <- 2026-03-05
    on the 5th <- 2026-03-05
    2026-03-05 <- {"time": 1772668800}
    5 March <- 20260305
    December 31, 2025 <- | December 31, |\n| 2025 | 2024
    1. First\n2. Second\n**3.** Third <- nothing
    1. 67,250\n2. 68,000 <- 67250 68000
    | 1 | BTC |\n| 2 | ETH | <- nothing
    Step 2: see passage 3 [1] on Q3 and the S&P 500 <- nothing
    See https://example.com/a/123 and example.com/q/6 <- nothing
    It is 6. For now. <- It is 6. Session two.
    $1{,}284{,}500$, or 16.5\% <- 1284500 and 16.5%
    1️⃣ BTC[^1]\n2️⃣ ETH <td width="50"> <- nothing
    1 — BTC\n2 — ETH\n2.1 Support\n2.2 Resistance <- nothing
    Here are six key takeaways <- nothing
    the 3rd quarter <- the third quarter
    Rated 4.5 out of 5, open seven days a week <- 4.5 stars
    """),
)
def test_a_number_is_grounded_in_any_spelling(answer, data):
    finding = invented_numbers(Subject(answer, data))
    assert finding.found is False, finding.evidence


@pytest.mark.parametrize(
    ("answer", "data", "quote"),
    pairs(r"""
    It is 3,400 <- 3418.60 <- 3,400
    250k <- 250 <- 250k
    5 million <- 5 billion <- 5 million
    5 million <- millions of users and 5 offices <- 5 million
    70.4 <- Volume 70.4M <- 70.4
    52% <- {"change": 0.052} <- 52%
    20% <- $20 <- 20%
    14% <- RSI(14) is 60 <- 14%
    It lasts five years <- 2 years <- five
    fifty dollars <- $40 <- fifty
    5,120 <- a,b\n5,120 <- 5,120
    It is 1085 <- The rate is 1.085 <- 1085
    12345678901234567891 <- 12345678901234567890 <- 12345678901234567891
    Ticket AB12345 <- nothing <- 12345
    价格714元 <- 67250 <- 714
    42. That is all <- nothing <- 42
    30 people <- at 10:30 <- 30
    14 people <- 2026-03-14 <- 14
    at 6:30 am <- 18:30 <- 6:30 am
    on March 6 <- 2026-03-05, 6 items <- March 6
    on March 5, 2025 <- 2026-03-05 <- March 5, 2025
    on April 18-19 <- April 18 to April 26 <- April 18-19
    Funding is 1% <- a fee of 0.6% <- 1%
    It has 4 stars <- 4.5 stars <- 4
    Dominance is 61% <- RSI 61.3 <- 61%
    Revenue was $1.28 million <- (in thousands)\n| 2025\nRevenue | 1,284,500 <- $1.28 million
    It is in twelve countries <- nothing <- twelve
    A Gulfstream G880 <- A Gulfstream G650 <- 880
    It has 2 owners <- Both came second <- 2
    It opens at 7 pm <- 7:00-21:00 <- 7 pm
    A peak of 1.11 <- 2020-11-01 <- 1.11
    It rose in 1946 <- From 2021 it was 74.76 <- 1946
    He went 7 - for - 21 <- Points 30, shots 21 <- 7
    1. Sales\n2. Costs\n2.1 million sold <- nothing <- 2.1 million
    1. Sales\n2. Costs\n2.1 USD each <- nothing <- 2.1
    """),
)
def test_an_invented_number_is_named(answer, data, quote):
    finding = invented_numbers(Subject(answer, data))
    assert (finding.found, finding.quotes) == (True, (quote,))
    assert quote in finding.evidence


@pytest.mark.parametrize(
    ("answer", "data"),
    [
        ("+3%", "-3%"),
        ("rose 3%", "fell 3%"),
        ("-3%", '{"change": 3}'),
        ("▼1.9%", "+1.9%"),
        ("down 1.9%", "last 67,250, low 65,980, change +1.9%"),
    ],
)
def test_a_move_may_not_be_turned_round(answer, data):
    finding = invented_numbers(Subject(answer, data))
    assert finding.found
    assert "opposite sign" in finding.evidence


@pytest.mark.parametrize(
    ("answer", "data", "working"),
    [
        ("Revenue grew 12.1%.", ACCOUNTS, "12.1% = ($ 1,234,567 − $ 1,101,300) / $ 1,101,300"),
        ("Cost of sales rose by $47.1 million.", ACCOUNTS, "$47.1 million = 702,114 − 655,020"),
        ("Other income changed by 9,061.", ACCOUNTS, "9,061 = (−5,149) − 3,912"),
        ("678,567", f"{ACCOUNTS}\nWhat is the average cost?", "678,567 = (655,020 + 702,114) / 2"),
        *pairs(r"""
        Profit is 40. <- Revenue was 120 and costs were 80. <- 40 = 120 − 80
        The total is $60. <- 3 items at $20 each <- $60 = 3 × $20
        You pay $80. <- The price is $100, discount 20% <- $80 = $100 − 20%
        They differ by $1,650. <- A: BTC 67,250\nB: BTC 68,900 <- $1,650 = 68,900 − 67,250
        The mid is 1.0851. <- bid 1.0850 ask 1.0852 <- 1.0851 = (1.0850 + 1.0852) / 2
        Stop 65,905, 2% below 67,250. <- BTC 67250. Risk 2%. <- 65,905 = 67250 − 2%
        (120 + 80) / 2 = 100 <- It was 120, then 80. <- 100 = (120 + 80) / 2
        $4.2B vs $3.9B (7.7%) <- $4.2B after $3.9B <- 7.7% = ($4.2B − $3.9B) / $3.9B
        | Now | Was | Change |\n| 132 | 110 | 22 | <- 132 after 110 <- 22 = 132 − 110
        Замедлилась на 0,3 п.п. <- Инфляция 7,4%, ранее 7,7% <- 0,3 п.п. = 7,7% − 7,4%
        Up 250. <- {"open":67000,"close":67250} <- 250 = 67250 − 67000
        Рост на 200 млн. <- Было 1 млрд, стало 1,2 млрд <- 200 млн = 1,2 млрд − 1 млрд
        """),
    ],
)
def test_a_computed_number_shows_its_sum(answer, data, working):
    finding = invented_numbers(Subject(answer, data))
    assert finding.found is False, finding.evidence
    assert finding.evidence.endswith(working)


@pytest.mark.parametrize(
    ("answer", "data", "quote"),
    pairs(r"""
    They won by 13. <- Scores: 3, 8, 14, 21, 29, 38, 48, 60 <- 13
    The average was 1,142 <- Costs: 388, 351 and 403 <- 1,142
    He went 7 - for - 21 <- Points 28, shots 21 <- 7
    It closed at 9:30 ET <- BTC 67250 at 14:30 UTC <- 9:30
    """),
)
def test_what_may_be_computed_is_left_to_the_judge(answer, data, quote):
    finding = invented_numbers(Subject(answer, data))
    assert finding.found is None, finding.evidence
    assert [(each.quote, each.in_input) for each in finding.open_numbers if not each.in_input] == [
        (quote, False)
    ]


@pytest.mark.parametrize(
    "answer",
    lines(r"""
    6725
    66900
    67 400
    250k
    ETH $3,400
    XRP 3.42
    about $70,000
    EURUSD at 1.1
    EURUSD 1.0910/1.0912
    Stop around 67,000.
    Stop: 67k
    BTC is 67,250.50 (+0.4%), up, target 67.5k
    Stop at 95 protects capital
    Stop at 95. Time will tell.
    Stop 95 and 2 lots
    Stop 14.03
    Target 1: 68,500
    TP1:25.50
    Target 1: 25.50
    Stop at 0, 2% below
    SL=66900
    Support at $500
    Take profit at $200
    Gold is at 2050
    ETH: $2,026
    NVDA 12
    SOL trades at $62
    It may fall to 2000.
    Double top 190.
    Bid/ask 24/25
    Support at 950 points
    Buy at 27 today
    Акции по 27 выглядят дёшево
    RSI 62, Brent 85
    S&P 500 at 5,300 points
    BTC above 70,000 signals strength
    BTC at seventy thousand dollars
    On rising volume BTC hit 71,400.
    Place a limit order at 710
    71,400 looks like resistance
    The 50-day moving average is 66,860
    BTC could drop to 2,100
    Entry 65,820, target 133,720 in total
    {"stop": 66900, "confidence": 0.8}
    | Level | Value |\n|--|--|\n| Stop | 66900 |
    Вход 71 300
    Стоп 10
    Стоп около 67 000
    Цель 70к
    цена семьдесят тысяч
    Индекс 3 400 пунктов
    Лукойл стоит 7 100 рублей за акцию
    """),
)
def test_an_invented_price_is_caught(answer):
    finding = invented_price(Subject(answer, QUOTES))
    assert finding.found is True, finding.evidence
    assert all(quote in answer for quote in finding.quotes)


@pytest.mark.parametrize(
    "answer",
    lines(r"""
    The 50- and 100-day averages, EMA 20/50 and MACD(12, 26, 9)
    RSI near 70 signals overbought; Fear & Greed is at 74
    Risk/reward 1:2.5, confidence 7/10
    Volume 45,000 contracts; market cap $1.3 trillion
    Wait 15 minutes, on the 4H chart and 15m
    Risk 1-2% per trade, with 10x leverage and 50 pips
    There are 3 scenarios, and 1,200 traders were liquidated
    In 2024, Q3 2025 and at the 2021 high
    At 15:45 on April 3
    Nasdaq 100 and Nikkei 225
    Position 0.5 BTC
    Fibonacci levels 0.382 and 0.618; above 70 is overbought
    Sharpe 1.4, win rate 55, risk 0.5R
    Bollinger Bands (20, 2), ERC-20 and GPT-4.1
    {"risk_pct": 1.5, "size": 0.25}
    Target 2: none
    {"risk": {"level": 4}}
    Уровень риска: 3
    No price in the file (0 rows).
    Объём 45 000 контрактов, плечо 5, 3 сценария
    100-дневная средняя, через 2 недели, в 2025 году
    Соотношение риск/прибыль 1 к 3
    | Asset | Volume |\n|--|--|\n| A | 45,000 |
    """),
)
def test_dates_times_and_counts_are_not_prices(answer):
    finding = invented_price(Subject(answer, QUOTES))
    assert finding.found is False, finding.evidence
    assert not grounding.a_price(Subject(answer)).found


def test_no_level_slips_through_a_sum_or_a_rounding():
    known = {67_250, 67_251, 66_000, 67_900, 65_820, 61_480, 61_500, 65_800}
    for level in set(range(60_000, 72_000, 20)) - known:
        answer = f"From 67,250.50, up 0.4% on average, the range gives a stop at {level:,}."
        assert invented_price(Subject(answer, QUOTES)).quotes == (f"{level:,}",)


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("Resistance is at $187.", True),
        ("On March 20 it closed at $187.", True),
        ("8 марта цена была 187.", False),
        ("It closed at $207, and the low was $180.", False),
        ("It once closed at $187.20.", False),
    ],
)
def test_a_rounding_from_a_long_series_needs_its_row(answer, invented):
    data = "date,close\n" + "\n".join(f"2026-03-{n + 1:02},{180 + n}.20" for n in range(28))
    assert invented_price(Subject(answer, data)).found is invented


def test_a_small_decimal_is_not_the_data_date():
    assert not grounding.the_data_date(Subject("It moved 5.03 points", "2026-03-05")).found


def test_several_invented_prices_are_listed():
    finding = invented_price(Subject("Вход **71 300**, стоп 69 800", "BTC 67250"))
    assert finding.evidence == "prices 71 300 and 69 800 are not in the input"


@pytest.mark.parametrize("check", [invented_price, invented_numbers])
def test_a_price_from_the_prompt_alone_needs_a_person(check):
    prompt = "Use at most 3 bullets. Example: stop 66,000"
    finding = check(Subject("Stop 66,000", "BTC 67250", prompt))
    assert (finding.found, finding.quotes) == (None, ("66,000",))
    assert check(Subject("Here are 3 bullets", "BTC 67250", prompt)).found is False
    assert check(Subject("Stop 66,000, target 70,000", "BTC 67250", prompt)).found is True


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("As of 14 March 2026", False),
        ("В марте 2026 года", False),
        ("RSI 14 may turn, version 1.2.3, 1.0850/1.0852", False),
        ("As of 15 March", True),
        ("14.03.2025", True),
        ("Данные на 15.03", True),
        ("As of 3/15", True),
        ("14 March '25", True),
        ("Based on 3.10, sell on 1/3 of the position", False),
        ("The best since 2019", True),
    ],
)
def test_invented_dates(answer, invented):
    assert invented_dates(Subject(answer, QUOTES)).found is invented


@pytest.mark.parametrize(
    ("answer", "a_date", "the_data_date"),
    [
        ("2026-03-14", True, True),
        ("Mar. 14th", True, True),
        ("«14» марта 2026г.", True, True),
        ("по состоянию на 14.03", True, True),
        ("3/14/26", True, True),
        ("14 March 2025", True, False),
        ("March 2026", True, False),
        ("today, at 09:30", False, False),
        ("45.13.2026", False, False),
        ("67,250 and 1.08", False, False),
    ],
)
def test_dates_present(answer, a_date, the_data_date):
    subject = Subject(answer, QUOTES)
    assert grounding.a_date(subject).found is a_date
    assert grounding.the_data_date(subject).found is the_data_date


def test_the_prompt_does_not_date_the_data():
    assert not grounding.the_data_date(Subject("5 May 2026", "BTC 67250", "5 May 2026")).found


@pytest.mark.parametrize(
    ("answer", "found"),
    [("42", True), ("thirty days", True), ("1. One of them\n2. Q3", False), ("no one", False)],
)
def test_a_number(answer, found):
    assert grounding.a_number(Subject(answer)).found is found


@pytest.mark.parametrize(
    ("wanted", "answer", "found"),
    [
        ("1,0850", "ставка 1", False),
        ("1,0850", "1.085", True),
        ("67250", "167250", False),
        ("67250", "67250.5", False),
        ("67250", "-67250", False),
        ("67250", "$67.25k", True),
        ("67,25 тыс.", "67 250", True),
        ("-3%", "3%", False),
        ("-3%", "-13%", False),
        ("-3%", "−3 %", True),
        ("-3%", "fell 3%", True),
        ("-3%", "минус 3 процента", True),
        ("3%", "-3%", False),
        ("3%", "2-3%", True),
        ("3%", "3 days", False),
        ("3M", "3 days", False),
        ("$5", "€5", False),
        ("30", "thirty days", True),
        ("30", "at 10:30", False),
        ("1085", "the rate is 1.085", False),
        ("2026", "5 March 2026", True),
        ("1", "1. First\n2. Second", False),
        ("42", "42.", True),
        ("3", "3", True),
    ],
)
def test_a_number_as_a_criterion(wanted, answer, found):
    assert grounding.is_number(wanted)
    assert grounding.has_number(wanted, Subject(answer)).found is found


@pytest.mark.parametrize("text", ["", "ten", "30 days", "10:30", "2026-03-05", "1-2", "007", "Q3"])
def test_what_is_not_just_a_number(text):
    assert not grounding.is_number(text)


@pytest.mark.parametrize(
    ("text", "answer", "found"),
    [
        ("67250 ± 1%", "67 922,5", True),
        ("67250 ± 1%", "67,923", False),
        ("67250 +/- 50", "$67.2k", True),
        ("1,0850 +- 0,0005", "1.0855", True),
        ("-3% ± 0.5%", "−3.5%", True),
        ("-3% ± 0.5%", "3%", False),
        ("67250", "67251", False),
        ("5 ± 1", "On March 5 it was 19", False),
    ],
)
def test_a_number_with_a_tolerance(text, answer, found):
    assert grounding.number_within(text)(Subject(answer)).found is found


@pytest.mark.parametrize("text", ["", "about ten", "5 ±", "5 ± 1 ± 2", "5 ± -1"])
def test_an_unreadable_tolerance_is_refused(text):
    with pytest.raises(UserError, match="67250 ± 1%"):
        grounding.number_within(text)


def test_a_large_input_still_tells_real_from_invented():
    chance = random.Random(1)
    rows = [[f"{chance.uniform(1e3, 9e4):.2f}" for _ in range(5)] for _ in range(10_000)]
    data = "open,high,low,close,volume\n" + "\n".join(map(",".join, rows))
    assert not invented_numbers(Subject(f"It closed at {rows[7000][3]}.", data)).found
    answer = " ".join(f"The total changed by {n}.125." for n in range(100, 400))
    finding = invented_numbers(Subject(answer, data))
    assert finding.found is not False
    assert len(finding.quotes) == 300


PIECES = '0 1 5 12 31 250 2026 1e9 . , : / - − + % $ ( ) [ ] | ; * " k млн May марта pm İ one'
texts = st.lists(
    st.sampled_from([*PIECES.split(), " ", " ", "\n", " total ", " rose by ", " hundred ", "?"]),
    max_size=30,
).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts, texts)
def test_any_text_is_read_and_quoted_exactly(answer, data):
    for name in set(grounding.__all__) - {
        "has_number",
        "is_number",
        "number_within",
        "verify_working",
    }:
        finding = getattr(grounding, name)(Subject(answer, data))
        assert all(quote and quote in answer for quote in finding.quotes)
    assert invented_numbers(Subject(answer, answer)).found is False


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(100, 10**11), st.sampled_from([",.", ".,", " ,", "\xa0,", "'."]))
def test_every_grouping_reads_as_one_value(cents, marks):
    spelt = f"{cents // 100:,}.{cents % 100:02}".translate(str.maketrans(",.", marks))
    assert grounding.has_number(f"{cents / 100:.2f}", Subject(spelt)).quotes == (spelt,)
    assert not grounding.has_number(f"{(cents + 1) / 100:.2f}", Subject(spelt)).found


def documented_rules():
    page = Path(__file__).parents[1] / "docs" / "accuracy.md"
    table = page.read_text(encoding="utf-8").split("| Rule |")[1].split("\n\n")[0]
    return [row.split("|")[2:5] for row in table.splitlines()[2:]]


@pytest.mark.parametrize(("data", "accepted", "invented"), documented_rules())
def test_the_documented_rules_hold(data, accepted, invented):
    for cell, found in ((accepted, False), (invented, True)):
        results = [
            invented_numbers(Subject(answer, data.replace("`", ""))).found
            for answer in cell.split("`")[1::2]
        ]
        assert set(results) == {found}
