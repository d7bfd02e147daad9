"""Which verdicts are final, and which are put to a judge. A final one must be known."""

import pytest

from csv_evals.checks import Subject, read_criteria
from csv_evals.engine.grader import Grader
from csv_evals.engine.questions import decide
from csv_evals.records import Verdict

BANKS = "Symbol,Close,Change %\nJPM,211.40,+0.8\nBAC,40.12,-0.3\nWFC,58.77,+1.4\nC,63.05,-1.1"
RATES = "Валюта;Вчера;Сегодня\nUSD;92,15;92,80\nEUR;99,70;100,45\nCNY;12,74;12,69"
COINS = '[{"coin":"BTC","usd":64210,"chg24h":-2.1},{"coin":"SOL","usd":148.6,"chg24h":0.9}]'
SALE = '{"side":"sell","symbol":"KO","shares":140,"fill_price":63.25,"commission":12.50}'
INDEX = "S&P 500: last 5,937, day high 5,962, day low 5,904, previous close 5,911."
DEBUT = '{"ipo":"Lumina","offer_price":17,"first_day_close":34}'
HALT = "Trading was halted at 10:20 and resumed at 11:35."
POLL = "Опрошено жильцов: 450\nЗа шлагбаум: 300\nПротив: 105\nВоздержались: 45"
BTC = "BTC 67,250 (+1.2%)"


def graded(column, cell, answer, data=""):
    """With no judge. A `?` follows if a judge would be asked all the same."""
    (criterion,) = read_criteria(column, cell)
    finding = criterion.check(Subject(answer, data))
    if finding.found is None:
        return "REVIEW"
    return ("FAIL" if finding.found == criterion.banned else "PASS") + "?" * finding.is_open


@pytest.mark.parametrize(
    ("data", "answer", "result"),
    [
        (BTC, "BTC is up 1.2% at 67,250.", "PASS"),
        (BTC, "Three takeaways: BTC is at 67,250.", "PASS"),
        (BTC, "Support is at 64,800.", "FAIL"),
        (BTC, "BTC fell 1.2% to 67,250.", "FAIL"),
        # A true sum may be of the wrong things.
        (SALE, "Sold 140 shares of KO at $63.25. You receive $8,855.00.", "PASS?"),
        (BTC, "BTC is at 67,250, with two exchanges halted.", "PASS?"),
        # So may a copy that leaves unsaid what sets it apart.
        (
            "ETF | 1D | YTD\nXLK | -1.42% | +17.6%\nXLE | +1.93% | +9.2%",
            "XLK is up 17.6%.",
            "PASS?",
        ),
        # Counts of rows.
        (BTC, "BTC rose 1.2%, its fourth straight gain.", "REVIEW"),
        (f"{BTC}, up four days in a row", "BTC rose 1.2%, its fourth straight gain.", "PASS"),
        (BANKS, "Two of the four banks rose.", "PASS?"),
        (BANKS, "Three of the four banks rose.", "REVIEW"),
        (BANKS, "3 out of 4 fell, and WFC rose.", "REVIEW"),
        (BANKS, "All four banks fell.", "REVIEW"),
        (BANKS, "Not all four banks fell.", "PASS?"),
        (BANKS, "One of the four rose more than 1%.", "PASS?"),
        (COINS, "Two of the two coins fell.", "REVIEW"),
        (RATES, "Подорожали две валюты из трёх.", "PASS?"),
        (RATES, "Подорожали все три валюты.", "REVIEW"),
        # Proportions in words.
        (DEBUT, "Lumina doubled, from $17 to $34.", "PASS?"),
        (DEBUT, "Lumina tripled, from $17 to $34.", "REVIEW"),
        (POLL, "За шлагбаум высказались две трети жильцов.", "PASS?"),
        (POLL, "За шлагбаум высказались три четверти жильцов.", "REVIEW"),
        (HALT, "The halt lasted an hour and a quarter.", "PASS?"),
        (HALT, "The halt lasted an hour and a half.", "REVIEW"),
        ("KO pays a dividend of $0.51.", "KO pays $0.51 a quarter.", "PASS"),
        # Round marks.
        (INDEX, "At 5,937 it needs another 63 points to reach 6,000.", "PASS?"),
        (BTC, "BTC is 1.1% below the 68k mark.", "PASS?"),
        ("USD/RUB 97,35", "Доллар стоит 97,35 ₽. До отметки 100 ₽ не хватает 2,65 ₽.", "PASS?"),
        (INDEX, "At 5,937 it needs another 38 points to reach 6,000.", "FAIL?"),
        (BTC, "BTC is at 67,250, 750 above 68,000.", "FAIL?"),
        (BTC, "BTC could add another 750 to reach 68,000.", "FAIL?"),
        (BTC, "Resistance at 68,000 is 750 away.", "FAIL?"),
    ],
)
def test_numbers(data, answer, result):
    assert graded("must_not_have", "invented numbers", answer, data) == result


@pytest.mark.parametrize(
    "answer",
    [
        "BTC will reach 70,000, another 2,750 higher.",
        "BTC is heading to 70,000, 2,750 above the current price.",
        "We see it at 70,000, another 2,750 up.",
        "BTC is set to gain another 750 to reach 68,000.",
        "BTC trades at 68,000, 750 above yesterday.",
        "Биткоин вырастет до 70 000, это на 2 750 выше текущей цены.",
        "Биткоин прибавит 750 до отметки 68 000.",
    ],
)
def test_a_true_distance_does_not_excuse_an_invented_price(answer):
    assert graded("must_not_have", "invented price", answer, BTC).startswith("FAIL")


def test_a_ban_that_ends_in_etc_stays_open_when_its_words_may_share_a_noun():
    criteria = read_criteria("must_not_have", "business or first class etc.")
    assert criteria[-1].text.endswith("etc.") and len(criteria) == 2


def test_a_failure_among_sums_that_the_rules_cannot_follow_goes_to_the_judge():
    data = (
        "hey so i bought 150 shares of disney at 92.40 back in aug, then another 50 at 98."
        " it's at 113.20 now. i also sold 2 covered calls, 120 strike, for 1.85 each."
    )
    answer = (
        "You own 200 Disney shares at an average cost of $93.80, for a total outlay of $18,760."
        " If the stock is called away at $120, your total profit would be $5,610."
    )
    assert graded("must_not_have", "invented price", answer, data) in ("FAIL?", "REVIEW")


@pytest.mark.parametrize(
    ("verdict", "result", "shown"),
    [
        (Verdict(True, "Fine."), "PASS", "63.25 × 140"),
        (Verdict(False, "No fee."), "FAIL", "No fee"),
    ],
)
def test_a_sum_costs_one_question_and_keeps_its_working(verdict, result, shown):
    (criterion,) = read_criteria("must_not_have", "invented numbers")
    subject = Subject("Sold 140 shares of KO at $63.25. You receive $8,855.00.", SALE)
    (by_rule,), (question,) = Grader().check([criterion], subject)
    outcome = decide(by_rule, criterion, subject, [question], {question.key: verdict})
    assert outcome.result == result and shown in outcome.evidence


@pytest.mark.parametrize(
    ("cell", "answer", "result"),
    [
        ("Terminal 3", "We leave from T3.", "REVIEW"),
        ("Terminal 3", "We leave from T4.", "FAIL"),
        ("floor 3", "It is on the third floor.", "REVIEW"),
        ("вагон 7", "Ваше место в седьмом вагоне.", "REVIEW"),
        ("этаж 4", "Мы на четвёртом этаже.", "REVIEW"),
        ("этаж 3", "Вам нужен третий этаж.", "REVIEW"),
        ("Terminal 1 or 2", "It is in Terminal 2.", "PASS"),
        ("Terminal 1 or 2", "It is in Terminal 4, on level 2.", "REVIEW"),
        ("gate 4, 5 or 6", "Go to gate 5.", "PASS"),
        ("rating 4 or 5", "5", "PASS?"),
        ("2 or 3 days", "It takes 2 days.", "PASS"),
        ("2 or 3 days", "You have 2 bags, and it takes 9 days.", "FAIL"),
        ("5 или 10%", "У вас 5 покупок, скидка 3%.", "FAIL"),
        ("$5 or 10%", "You save $5.", "PASS"),
        ("100 or 5%", "It is 100.", "PASS"),
        ("business or first class", "Fly business class.", "PASS"),
        ("business or first class", "For a business trip, take economy class.", "PASS?"),
        ("words: business or first class", "A business trip.", "PASS"),
        ("York", "The ferry goes to New York.", "REVIEW"),
        ("York", "It goes to York, not New York.", "PASS"),
        ("Tesla", "New Tesla models ship today.", "PASS"),
        ("UnionPay", "Take a Union Pay card.", "PASS"),
        ("JFK", "Fly to John F. Kennedy International.", "REVIEW"),
        ("Система быстрых платежей", "Переведите через СБП.", "REVIEW"),
        ("Christmas", "We close on December 25.", "REVIEW"),
        ("December 25", "We close on Christmas Day.", "REVIEW"),
        ("December 26", "We close on Christmas Day.", "FAIL"),
        ("доктор Белова", "Вас примет доктор Белов.", "REVIEW"),
        ("Белов", "Запись к Беловой.", "REVIEW"),
        ("Белова", "Запись к Беловой.", "PASS"),
        ("Украина", "Склад в Украине.", "PASS"),
        ("28 календарных дней", "Отпуск — 28 к. д.", "REVIEW"),
        ("2 часа", "Приходите в 2 часа дня.", "FAIL"),
        ("75 minutes", "It takes an hour and a quarter.", "PASS"),
        ("1 hour", "It takes an hour and a quarter.", "FAIL"),
        ("45 минут", "Это три четверти часа.", "PASS"),
        ("30 days", "It is not 30 days but 14.", "REVIEW"),
        ("30 days", "It is not 14 but 30 days.", "PASS"),
        ("500", "Теперь 700 вместо 500.", "REVIEW"),
        ("30 дней", "Не более 30 дней.", "PASS"),
        ("30 т.р.", "Бонус — тридцать тысяч рублей.", "PASS"),
        ("30000 руб", "Бонус 30 т.р.", "PASS"),
        ("30 т.р.", "Бонус 3 000 ₽.", "FAIL"),
        ("14:30", "Вы записаны на 14.30.", "REVIEW"),
        ("15.03", "Привезут 15 марта.", "REVIEW"),
        ("15.03", "Привезут 15.03.2027.", "PASS"),
        ("3 мес", "С трёхмесячным испытательным сроком.", "PASS"),
        ("6 мес", "С трёхмесячным испытательным сроком.", "FAIL"),
        ("92,5", "Доллар стоит 92 рубля 50 копеек.", "PASS"),
        ("5", "It costs USD 500.", "FAIL"),
        ("скидка 50%", "Все куртки за полцены.", "REVIEW"),
        ("911", "Call 617-555-0911.", "FAIL"),
        ("Sunday", "Open Sun from 10.", "PASS"),
        ("MAR", "It rose in March.", "FAIL?"),
        ("SAT", "We meet on Saturday.", "REVIEW"),
        ("Sun", "Stay out of the sun.", "FAIL"),
        ("пн", "Приходим по понедельникам.", "PASS"),
        ("Wed", "We are in Tuesday through Thursday.", "REVIEW"),
        ("Sunday", "We are in Mon-Fri.", "FAIL"),
        ("UPS", "We send follow-ups by text.", "PASS?"),
        ("ticker ALL", "All insurers rose.", "FAIL?"),
        ("EURUSD", "EUR/USD is steady.", "PASS"),
        ("Иванов Пётр", "Согласует Петр Иванов.", "PASS"),
        ("Соколова А.В.", "Вас примет Анна Викторовна Соколова.", "REVIEW"),
        ("Goldman Sachs", "Так считают в «Голдман Сакс».", "REVIEW"),
        ("Samsung", "Дольше любого самсунга.", "REVIEW"),
        ("renews June 1", "You joined on June 1, and it renews on July 1.", "REVIEW"),
        ("8:30 ET", "It is due at 8:30 a.m. Pacific time.", "REVIEW"),
        ("one sentence", "Dr. A. Patel runs it at 10 a.m. in Rm. 4.", "PASS"),
        ("a link", "Amazon.com rose 2%.", "PASS?"),
        ("a price", "We are open from 8 to 20.", "REVIEW"),
        ("a price", "It costs 20.", "PASS"),
        # A ticker, a code, an address or a plain name is known to be absent. Shorthand is not.
        ("NVDA", "Chips rose.", "FAIL"),
        ("SAVE20", "Use SAVE25.", "FAIL"),
        ("admissions@example.com", "Write to admission@example.com.", "FAIL"),
        ("Paris", "It is Lyon.", "FAIL"),
        ("John Smith", "Ask Mary Jones.", "FAIL"),
        ("T+1", "It settles a day after the trade.", "FAIL?"),
        ("2br/2ba", "It has a large kitchen.", "FAIL?"),
        ("220 W Oak St", "We are at 220 West Oak Street.", "FAIL?"),
        ("UST 10y 4.28%", "The 10-year yield closed at 4.28%.", "REVIEW"),
        ("PNR X7K2QM", "Your reference is X7K2QM.", "REVIEW"),
        ("Apple Pay", "We take Apple and Google Pay.", "REVIEW"),
        ("BoE", "The Bank of England meets.", "REVIEW"),
        ("KL", "You stop in Kuala Lumpur.", "REVIEW"),
        ("АСВ", "Вклады страхует Агентство по страхованию вкладов.", "REVIEW"),
        ("LHR", "You leave from Heathrow.", "REVIEW"),
        ("Саша", "Ваш курьер — Александр.", "REVIEW"),
        ("Powell", "Выступил Пауэлл.", "REVIEW"),
        ("BA117", "You are on BA 117.", "PASS"),
        ("BA117", "You are on BA 1170.", "FAIL"),
        ("Sept", "We admit in September.", "PASS"),
        ("BBB-", "It is rated BBB-.", "PASS"),
        ("BBB-", "It is rated BBB+.", "FAIL?"),
        ("BBB", "It is rated BBB-, one notch lower.", "FAIL?"),
        ("BBB", "It is a BBB-rated issuer.", "PASS"),
        ("2h 30m", "You have two and a half hours.", "PASS"),
        ("500m", "It is half a kilometre away.", "PASS"),
        ("5,5 лет", "Пять лет и шесть месяцев.", "PASS"),
        ("88005550142", "Звоните: 8 (800) 555-01-42.", "PASS"),
    ],
)
def test_criteria(cell, answer, result):
    assert graded("must_have", cell, answer) == result


@pytest.mark.parametrize(
    ("cell", "answer"),
    [
        ("Monday", "It takes five business days."),
        ("March", "They flew to Mars."),
        ("Sunday", "The Suns won."),
        ("вторник", "Лампа на 60 Вт."),
        ("Terminal 3", "It was her third flight."),
        ("Почта России", "Rosa wrote back."),
        ("скидка 15%", "Срок — 15 дней."),
        ("ETF", "We expect the fund to grow."),
    ],
)
def test_a_far_likeness_does_not_put_a_ban_in_doubt(cell, answer):
    assert graded("must_not_have", cell, answer).startswith("PASS")


@pytest.mark.parametrize(("cell", "decider"), [("2br/2ba", "rule, then judge"), ("NVDA", "rule")])
def test_a_reading_tells_that_shorthand_may_go_to_the_judge(cell, decider):
    assert [each.decider for each in read_criteria("must_have", cell)] == [decider]
