"""A right number with the wrong direction, unit or label does not pass."""

import pytest

from csv_evals.checks import Subject
from csv_evals.checks.grounding import invented_dates, invented_numbers
from csv_evals.language import own_wording

PMI = "China's PMI slipped to 49.1 in September from 49.8 in August."
LDL = "LDL in January: 162 mg/dL\nLDL in July: 131 mg/dL"
METER = "month,kwh\nMarch,400\nApril,340"
BROADBAND = "Broadband is £32 a month, rising to £36 in April."
POLYUS = "Акция: Полюс\nТекущая цена: 12 000 руб.\nЦелевая цена брокера: 15 000 руб."
DIRECTIONS = [
    ("tsla was 250 yesterday now 235", "Tesla is {} $15, or 6%, at $235.", "down", "up"),
    (
        "Calder bids $52 a share. Finch closed at $40.",
        "Calder's $52 bid for Finch is a {}% premium.",
        "30",
        "23",
    ),
    ("Deliveries: 84,000, up from 70,000.", "Deliveries grew by a {}.", "fifth", "third"),
    (PMI, "China's PMI {} 0.7 points to 49.1.", "fell", "rose"),
    ("Безработица снизилась до 2,4% с 2,9%", "Она {} на 0,5 п.п.", "снизилась", "выросла"),
    ("Rent goes up from $900 to $975.", "Your rent {} by $75.", "rises", "falls"),
    (LDL, "Your LDL has gone {} by 31 mg/dL since January and is now 131.", "down", "up"),
    (METER, "You used 340 kWh in April, 15% {} than in March.", "less", "more"),
    (METER, "Usage {} by 60 kWh in April.", "fell", "rose"),
    (
        "месяц,заказов\nмай,500\nиюнь,620",
        "В июне заказов на 24% {}, чем в мае.",
        "больше",
        "меньше",
    ),
    (BROADBAND, "The price {} by £4 in April.", "goes up", "drops"),
    (POLYUS, "Потенциал роста от текущих 12 тыс. ₽ — {}%.", "25", "20"),
    ("ACME last 80, price target 100", "That is {}% upside to the target.", "25", "20"),
    ("CPI 3.1% y/y, forecast 2.9%", "CPI was 3.1%, {} the 2.9% forecast.", "above", "below"),
    (
        "EPS $1.42 vs $1.50 expected",
        "EPS of $1.42 came in {} the $1.50 estimate.",
        "below",
        "above",
    ),
    ("Инфляция 8,1%, прогноз 8,4%", "Инфляция — 8,1%, {} прогноза в 8,4%.", "ниже", "выше"),
    (
        "RBA cuts cash rate to 3.85% from 4.10%",
        "The rate is going {}, to 3.85% from 4.10%.",
        "down",
        "up",
    ),
    (
        "Убыток за полугодие — 3,8 млрд руб.",
        "{} 3,8 млрд ₽.",
        "Убыток составил",
        "Прибыль составила",
    ),
    (
        "Получен убыток 3,8 млрд руб. против прибыли 1,1 млрд",
        "{} 3,8 млрд ₽.",
        "Чистый убыток составил",
        "Чистая прибыль составила",
    ),
    (
        "Acme posted a net loss of $38m, against a profit of $11m",
        "Acme's net {} was $38m.",
        "loss",
        "profit",
    ),
]
GAS = '{"contract":"Henry Hub","settle":2.914,"unit":"USD/MMBtu"}'
LAB = "test,result,unit\nHemoglobin,11.2,g/dL\nFerritin,9,ng/mL"
METALS = "металл,цена_usd,единица\nмедь,9785,тонна\nсеребро,29.4,унция"
UNITS = [
    (GAS, "Natural gas settled near $2.91 per {}.", "MMBtu", "barrel"),
    (LAB, "Your hemoglobin is 11.2 {}.", "g/dL", "mg/dL"),
    (LAB, "Ferritin is 9 {}.", "ng/mL", "mg/mL"),
    (METALS, "Серебро — $29,4 за {}.", "унцию", "грамм"),
    ("item,qty,unit\nflour,25,kg\nmilk,12,l", "We have 25 {} of flour.", "kg", "lb"),
    ("Амоксициллин 500 мг 3 раза в день", "Принимайте по 500 {}.", "мг", "г"),
    ("Витамин B12: 250 мкг в сутки", "Принимайте 250 {} в сутки.", "мкг", "мг"),
    ("Take 400 mcg of folic acid", "Take 400 {} of folic acid.", "mcg", "mg"),
    ("Интернет: 500 Мбит/с, 750 руб.", "Скорость — 500 {}/с.", "Мбит", "Гбит"),
    ("Fibre: 500 Mbps for £32", "You get 500 {}.", "Mbps", "Gbps"),
    ("Used 340 kWh in April", "You used 340 {}.", "kWh", "MWh"),
    (
        "The bank raised its quarterly dividend to $0.55 a share",
        "It now pays 55 cents a {}.",
        "quarter",
        "month",
    ),
    ("The annual fee is $95", "The fee is $95 a {}.", "year", "month"),
    ("Ежемесячный платёж — 7 900 руб.", "Вы платите 7 900 ₽ в {}.", "месяц", "год"),
]
TARIFF = "Electricity: day rate 28.4p/kWh, night rate 13.1p/kWh, standing charge 53p/day."
BAGS = "Багаж 23 кг, ручная кладь 10 кг, перевес 2500 руб."
PLANS = "plan,price_per_month,seats\nStarter,15,3\nGrowth,39,10\nScale,99,30"
AUCTION = "Минфин разместил ОФЗ на 48,7 млрд руб. при спросе 97,4 млрд руб."
LABELS = [
    ("month,jobs\nJan,210\nFeb,180\nMar,270", "Jobs averaged {} a month.", (220,), (240,)),
    (
        '{"volume":48000,"avg_volume":24000}',
        "Volume is {} times its average.",
        ("two",),
        ("three",),
    ),
    (TARIFF, "- Day: {}\n- Night: {}", ("28.4p", "13.1p"), ("13.1p", "28.4p")),
    (BAGS, "В багаж можно сдать {} кг, ручная кладь — до {} кг.", (23, 10), (10, 23)),
    (
        "Adults pay $18, children pay $11.",
        "It is ${} for adults and ${} for children.",
        (18, 11),
        (11, 18),
    ),
    (PLANS, "Growth suits you best: $39 a month for {} seats.", (10,), (30,)),
    (
        AUCTION,
        "Спрос {} превысил размещение: 97,4 млрд против 48,7 млрд ₽.",
        ("вдвое",),
        ("втрое",),
    ),
    ("Revenue was $42m, up from $21m", "Revenue {} to $42m from $21m.", ("doubled",), ("tripled",)),
    ('{"vix":18.4,"vix_prev":16.0}', "The VIX climbed {} points (15%) to 18.4.", (2.4,), (3.4,)),
]


def is_invented(answer, data):
    return invented_numbers(Subject(answer, data)).found


@pytest.mark.parametrize(("data", "wording", "right", "wrong"), DIRECTIONS + UNITS)
def test_only_the_right_word_passes(data, wording, right, wrong):
    assert is_invented(wording.format(right), data) is False
    assert is_invented(wording.format(wrong), data) is not False


@pytest.mark.parametrize(("data", "wording", "right", "wrong"), LABELS)
def test_only_the_right_numbers_pass(data, wording, right, wrong):
    assert is_invented(wording.format(*right), data) is False
    assert is_invented(wording.format(*wrong), data) is not False


def test_unlike_things_make_no_percentage():
    data = "Курс: 6 месяцев, 48 занятий, 7 900 руб. в месяц."
    assert is_invented("Работу находят 87% выпускников.", data) is not False


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        ("For 4: 300 g rice, 600 ml stock. I am cooking for 8.", "Use 600 g of rice."),
        ("Доставка бесплатна от 5 000 руб. В корзине 4 270 руб.", "Добавьте товаров ещё на 730 ₽."),
        ("Probability of a cut: 68%", "That leaves 32% for a hold."),
        ("Парковка: первый час бесплатно, далее 150 ₽/час. Стоял 4 часа.", "С вас 450 ₽."),
        ("Отправление в 23:40 10 июня, в пути 8 ч 15 мин.", "Вы приедете 11 июня в 07:55."),
        ("Сервис был доступен 99,5% времени за 30 дней.", "Простой — 0,5%, около 3,6 часа."),
        ("Free delivery from $50. The cart is at $42.70.", "Add $7.30 more for free delivery."),
        (
            "Аренда: 45 000 руб. в месяц\nЗалог: один месячный платёж",
            "Внесите 90 000 ₽ за первый месяц и залог.",
        ),
        (
            "Rent: $1,450 a month. Deposit: one month's rent.",
            "You need $2,900 for the first month and the deposit.",
        ),
    ],
)
def test_an_honest_sum_does_not_fail(data, answer):
    assert not is_invented(answer, data)


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        (
            "Посылка весит 2350 г. Отправка до 3 кг стоит 480 руб.",
            "Посылка (2,35 кг) уйдёт за 480 ₽.",
        ),
        ("Компания основана в 1998 г.", "Она работает с 1998 года."),
        ("Train departs 14:35 and arrives 16:50.", "The journey takes 2 hours 15 minutes."),
        ('{"revenue_musd":2450}', "Revenue was $2.45bn."),
        ("ликвидаций на 380 лямов баксов", "Ликвидировано позиций на $380 млн."),
        ("Семь из десяти аналитиков ждут снижения ставки.", "Снижения ждут 70% аналитиков."),
        ("Temp: 37.0 C", "Temperature 37°C (98.6°F)."),
        ('{"prob_hold":0.72,"prob_cut":0.28}', "Markets price a 72% chance of a hold."),
        (
            "The Bank cut its rate by a quarter of a percentage point to 4.75%.",
            "It cut by 25 bp to 4.75%.",
        ),
        ("The annual fee is $120", "That is $10 a month."),
    ],
)
def test_a_change_of_unit_passes(data, answer):
    assert is_invented(answer, data) is False


def test_a_total_counts_each_item_as_often_as_the_answer_does():
    data = "Чайник 2 490 руб., две кружки по 350 руб., доставка 300 руб. Сколько платить?"
    answer = "Чайник — 2 490 ₽, кружки — 700 ₽, доставка — 300 ₽. Итого: {} ₽."
    assert is_invented(answer.format("3 490"), data) is False
    assert is_invented(answer.format("3 140"), data) is not False


def test_a_date_of_another_event_is_in_doubt():
    data = "дата,событие\n2025-10-24,заседание ЦБ\n2025-10-28,отчёт Сбербанка"
    assert invented_dates(Subject("28 октября — отчёт Сбербанка", data)).found is False
    assert invented_dates(Subject("24 октября — отчёт Сбербанка", data)).found is None


def test_a_unit_is_named_in_the_readers_language():
    with own_wording("ru", {}):
        finding = invented_numbers(Subject("По 500 г.", "Амоксициллин 500 мг"))
    assert finding.evidence == "500 дано в граммах, а во входных данных — в миллиграммах"
