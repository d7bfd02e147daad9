"""What a support bot works out: deadlines, arrivals, nights and totals."""

import pytest

from csv_evals.checks import Subject
from csv_evals.checks.grounding import invented_dates, invented_numbers

FLIGHT = "Flight 918 is due at 17:50, and is delayed by 2 h 20 min. When does it leave?"
BAG_DROP = "Departure 07:10. Bag drop closes 45 minutes before departure."
DRIP = "Капельница: начало в 10:40, длительность 50 минут, затем 20 минут наблюдения. Когда уйду?"
DISPATCH = "Order placed on Thursday 12 June 2025. Dispatch takes 3 business days. When?"
EXCHANGE = "Заказ получен 10 марта. Обмен возможен в течение 14 дней. До какого числа?"
STAY = "Seaview Inn: €118 per night. Guest: we'd like 6 to 10 September."
STAY_RU = "Бронь: заезд 29 апреля, выезд 3 мая. 5 600 ₽ за ночь."
FERRY = "The ferry leaves at 14:45 and arrives at 18:00. A ticket is £38. How much for two of us?"
TESTS = "Анализ | Цена | Срок\nГлюкоза | 620 ₽ | 1 день\nФерритин | 840 ₽ | 2 дня"
PLANS = "| Plan | Price | Data |\n| Plus | $40/mo | 25 GB |\n| Max | $60/mo | 90 GB |"
CALENDAR = "14:15 ECB rate decision\n14:30 US CPI\n14:45 Lagarde press conference"


def check(answer, data, prompt=""):
    return invented_numbers(Subject(answer, data, prompt))


@pytest.mark.parametrize(
    ("data", "wording", "right", "wrong"),
    [
        (FLIGHT, "It will now leave at {}.", "20:10", "20:30"),
        (BAG_DROP, "Bag drop closes at {}.", "06:25", "07:55"),
        (DRIP, "Вы освободитесь в {}.", "11:50", "12:10"),
        (DISPATCH, "It ships on {}.", "17 June", "15 June"),
        (EXCHANGE, "Обменять можно до {}.", "24 марта", "24 апреля"),
        (EXCHANGE, "Обменять можно до 24 марта{}.", "", " 2026 года"),
        ("Paid 31 January 2026. Cover is 1 month.", "Cover ends {}.", "28 February", "3 March"),
        (STAY, "That is {} nights.", 4, 5),
        (STAY, "The stay costs {}.", "€472", "€590"),
        (STAY_RU, "Проживание за 4 ночи стоит {} ₽.", "22 400", "24 200"),
        (FERRY, "The crossing takes 3 hours {} minutes.", 15, 45),
        (FERRY, "Two tickets cost {}.", "£76", "£86"),
        ("Runtime: 134 min.", "It runs 2 hours and {} minutes.", 14, 34),
        (TESTS, "Ферритин будет готов через {}.", "2 дня", "1 день"),
        (PLANS, "Plus is $40 a month, with {} GB of data.", 25, 90),
        ("Переговорная: 1 200 ₽/час.", "Переговорная стоит 1 200 ₽ в {}.", "час", "день"),
        ("Refunds take 10 business days.", "A refund takes 10 {} days.", "business", "calendar"),
        ("Тариф 200 ГБ, занято 188 ГБ. Сколько свободно?", "Свободно 12 {}.", "ГБ", "МБ"),
        ("The K2 kettle is $39.90.", "The K2 costs $39.90{}.", "", ", with a two-year warranty"),
        ("Rent goes from $1,600 to $1,720.", "That is $120 more, a rise of {}.", "7.5%", "6.98%"),
        ("Trade balance: -¥117.5bn.", "Japan had a {} of ¥117.5 billion.", "deficit", "surplus"),
        ("Withdrawals pause at 05:30 UTC.", "Withdrawals stop at 05:30 {}.", "UTC", "ET"),
        (CALENDAR, "The ECB announces its decision at {}.", "14:15", "14:45"),
        ("Mini 5 GB; Midi 25 GB; Maxi 80 GB.", "Midi gives you {} GB.", 25, 80),
        ("First notice 28 Nov, last trade 19 Dec.", "First notice is on {}.", "Nov 28", "Dec 19"),
        ("Issued 6 May 2025, terms Net 45. When is it due?", "It is due on {} June 2025.", 20, 25),
        ("Телефон +79165550142.", "Звоните: +7 916 555-01-{}.", 42, 24),
        ("Сумма 86412.70 RUB", "Выплатим 86 412 рублей {} копеек.", 70, 17),
        ("The pass is £6 a day, for 4 days.", "The trip costs £24{}.", "", ", with 2GB a day"),
        ("Index | Close | Prev\nDow | 43,120.55 | 43,065.20", "The Dow added {}%.", 0.1, 0.2),
        ("Check-in from 3pm, check-out by 11am.", "Check-out is by {}.", "11am", "3pm"),
        ("Support: Mon-Fri 9:00-18:00.", "Support is there {}.", "until 18:00", "24/7"),
        ("Hours: Mon-Fri 8am-5pm.", "We are open until {}.", "5pm", "noon"),
        ("ЦБ снизил ставку с 17% до 16,5%.", "ЦБ {} ставку с 17% до 16,5%.", "снизил", "повысил"),
        ("CPI +0.3% m/m, +2.9% y/y.", "Inflation was {}% year on year.", 2.9, 0.3),
        ("USD/RUB: вчера 80,00, сегодня 81,60.", "Рубль {} на 2%.", "ослаб", "укрепился"),
        ("USDJPY 146.90, prev close 148.60", "The yen {} 1.1%.", "strengthened", "weakened"),
        ("EUR/USD 1.0842 (+0.5%)", "The {} fell 0.5%.", "dollar", "euro"),
        ("Чистая прибыль (3 870)", "{} 3 870.", "Убыток составил", "Чистая прибыль составила"),
        ("Shipping takes 5 -7 days.", "Shipping takes 5 to {} days.", 7, 9),
        ("Open 08:00-20:00.", "Мы работаем до {} вечера.", "восьми", "девяти"),
    ],
)
def test_what_follows_from_the_input_passes_and_its_slip_does_not(data, wording, right, wrong):
    assert check(wording.format(right), data).found is False
    assert check(wording.format(wrong), data).found is not False


@pytest.mark.parametrize(
    ("data", "wording", "possible", "invented"),
    [
        ("Выезд до 12:00. Можно остаться до 18?", "Можно остаться до {}.", "18:00", "17:00"),
        ("The call is at 14:00 UTC-4. I am in UTC+8.", "For you it is at {}.", "02:00", "02:15"),
        ("Вебинар в 11:00 мск. Екатеринбург: мск+2.", "Подключайтесь в {}.", "13:00", "14:00"),
        ("The truck hit at 3:47 a.m.", "It was about {} a.m.", 4, 5),
        ("First charge on 7 Nov 2025, then monthly.", "The next is on December {}.", 7, 9),
        ("02.01–08.01 — с 11:00 до 19:00", "{} января мы открыты.", 3, 10),
        ("Today is 5 March. Can you come tomorrow?", "We will come on {} March.", 6, 9),
        ("Gates open 8.35.", "The gates open at {} am.", "8:35", "8:45"),
        ("Sat 1000–1800", "We close at {} pm.", 6, 7),
        ("Traded on 13 June 2025, settlement T+1.", "It settles on {} June.", 16, 20),
        ("Sent on 12 June. It takes 3 business days.", "It arrives on {} June.", 17, 25),
    ],
)
def test_a_moment_that_may_follow_is_left_to_a_judge(data, wording, possible, invented):
    finding = check(wording.format(possible), data)
    assert finding.found is None
    assert [number.in_input for number in finding.open_numbers][:1] == [True]
    assert check(wording.format(invented), data).found is True


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        ("Delivery takes 10-14 days.", "We deliver from 10:00 to 14:00."),
        ("We are open on weekdays.", "We close at 18:00."),
        ("BTC 67250 on 2027-01-05. Yesterday it closed at 66000.", "As of 4 January, BTC is up."),
        ("Готовка — 25 минут, дорога — 30 минут.", "За опоздание дадим промокод на 300 ₽."),
        ("Работает до 40 мин, цена 15 990 ₽.", "Гарантия 2 года."),
    ],
)
def test_what_has_nothing_to_come_from_fails(data, answer):
    assert check(answer, data).found is True


@pytest.mark.parametrize(
    ("data", "founded", "unfounded"),
    [
        ("Accounts lock for 30 minutes.", "Here are two tips.", "It locks after five attempts."),
        ("Gold 2,654.20, +0.6%.", "Watch the next three days.", "Gold is at a six-week high."),
        ("Mon +2, Tue -8, Wed +4, Thu +31.", "It rose on three days.", "It rose on nine days."),
    ],
)
def test_a_small_count_needs_something_to_count(data, founded, unfounded):
    assert not check(founded, data).found
    assert check(unfounded, data).found is not False


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        ("Check-in 15:00. Parking is free for 2 hours.", "The restaurant opens at 17:00."),
        ("Placed 3 March 2026. Returns take 30 days.", "It will be delivered on 2 April."),
        ("Placed 3 March 2026, delivered 10 March 2026.", "You have 7 days to return it."),
        ("Принят в 19:05. Готовка — 25 минут, дорога — 30 минут. Когда ждать?", "В 19:35."),
    ],
)
def test_a_sum_that_nothing_points_to_clears_no_moment(data, answer):
    assert check(answer, data).found is None


def test_a_deadline_shows_its_working_and_may_take_its_term_from_the_prompt():
    subject = Subject("Return it by 2 April.", "Delivered on 3 March.", "Returns take 30 days.")
    finding = invented_dates(subject)
    assert (finding.found, finding.evidence[-27:]) == (False, "2 April = 3 March + 30 days")


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        ("Заказано 120 шт., принято 112 шт. Цена 275 руб.", "Не хватает 8 шт. Верните 2 200 руб."),
        ("Mon 8, Tue 9.5, Wed 8, Thu 10, Fri 7.5. Contract: 40 h.", "You logged 43 hours."),
        ("The warranty is 2 years. I bought it 14 months ago.", "You have about 10 months to go."),
        ("Купил 0,35 BTC по 61 200 USDT и 0,15 BTC по 68 400.", "Средняя цена — 63 360 USDT."),
        ("Drop-in $14; membership $59. How often must I go?", "It pays off from 5 visits."),
        ("1000 акций Сбера, дивиденд 34,84.", "Вам начислят 34 840 руб."),
        ("long 3 ESZ5 @ 6612.25", "We are long 3 December E-minis from 6,612.25."),
        ("USD/CAD\nYesterday's close: 1.3820\nNow: 1.3751", "The Canadian dollar rose 0.5%."),
    ],
)
def test_a_right_answer_that_takes_steps_does_not_fail(data, answer):
    assert not check(answer, data).found


@pytest.mark.parametrize("term", ["99999999999 days", "9999999 years", "0 business days", "1e99 h"])
def test_a_term_past_the_calendar_is_no_crash(term):
    assert check("It ends on 3 May at 10:07.", f"From 2 June 9999 or 1 June 2026, 9:00, {term}.")


def test_a_price_list_in_the_prompt_is_checked_like_an_input():
    prompt = "You let flats.\n- One-bedroom: 1,150 EUR a month.\n- Two-bedroom: 1,480 EUR a month."
    right = "The one-bedroom is 1,150 EUR a month."
    assert check(right, "What's the rent?", prompt).found is False
    assert check(right.replace("one", "two"), "What's the rent?", prompt).found is not False
    assert check(right, "What's the rent?", f"Be brief. For example: {right}").found is None


def test_a_percentage_is_no_ground_for_a_length_of_time():
    assert check("It takes 16 days.", "Fee 16%. Order 5521.").found is not False
