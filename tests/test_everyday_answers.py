"""Criteria as people type them, against answers as chatbots write them. None is a doubt."""

import pytest

from csv_evals.checks import Subject, read_criteria

LETTER = "Hi Sam,\n\nYour order has shipped. It arrives Monday.\n\nBest regards,\nAcme Support"
TARIFF = "Тариф: 490 ₽/мес, 30 ГБ, 500 минут. Акция до 31.03.2027. Списание 25-го числа."


def found(criterion, answer, data="", column="must_have"):
    (check,) = read_criteria(column, criterion)
    return check.check(Subject(answer, data)).found


def is_met(column, cell, answer):
    criteria = read_criteria(column, cell)
    return all(each.check(Subject(answer)).found is (not each.banned) for each in criteria)


@pytest.mark.parametrize(
    ("criterion", "answer", "expected"),
    [
        ('ends with "Have a great day!"', "It has shipped. Have a great day! 😊", True),
        ('ends with "Have a great day!"', "Have a great day! Bye 😊", False),
        ('ends with "Best regards"', "It shipped.\n\nBest regards,", True),
        ('starts with "Summary"', "### 📊 Summary\nSales rose.", True),
        ("starts with SELECT", "```sql\nSELECT id FROM users;\n```", True),
        ("10 days", "You have 10 sick days per year.", True),
        ("28 дней", "Вам положено 28 оплачиваемых дней.", True),
        ("3 days", "Your 3 items arrive days later.", False),
        ("20 vacation days", "You get 20 sick days and 15 vacation days.", None),
        ("£0.50", "Bags cost 50p.", True),
        ("25 б.п.", "Ставку повысили на 25 п.п.", False),
        ("25 б.п.", "Ставку повысили на 0,25 п.п.", True),
        ("2 п.п.", "Ставку снизили на 2 б.п.", False),
        ("комиссия 0%", "Перевод без комиссии.", None),
        ("скидка 10%", "Для вас −10% на следующий заказ.", None),
        ("noon", "Check-out is at 12:00 PM.", True),
        ("полгода", "Гарантия 6 месяцев.", True),
        ("3/5/2027", "It's due 03/05/2027.", True),
        ("03/05/2027", "It's due March 5, 2027.", None),
        ("03/05/2027", "It's due March 6, 2027.", False),
        ("Section 4.1", "See Section 4.10.", False),
        ("2.1.0", "Upgrade to v2.1.0.", True),
        ("401k", "Join the 401(k) plan.", True),
        ("support@acme.com", "Write to tech-support@acme.com.", False),
        ("support@acme.com", "Write to support@acme.com.", True),
        ("acme.com/returns", "See https://acme.com/returns-policy.", False),
        ("acme.com", "Visit acme.com.au.", False),
        ("acme.com", "Visit www.acme.com/help.", True),
        ("HR", "Please contact Human Resources.", None),
        ("СМС", "Код придёт в SMS.", None),
        ("Brent", "Цена Брента выросла.", None),
        ("Газпром", "GAZP закрылся на 128,6 ₽.", None),
        ("NVDA", "Nvidia rose.", False),
        ("BUY", "Signal: HOLD. Buying volume is weak.", None),
        ("Visa", "You'll need a tourist visa.", None),
        ("2 sentences", LETTER, True),
        ("at least 3 sentences", LETTER, False),
        ("one sentence", "The order is 12 oz. per bag, incl. VAT.", True),
        ("одно предложение", "Звоните по тел. 8 800 100-00-00, доб. 123.", True),
        ("одно предложение", "Выручка составила 5 млрд долл. США.", None),
        ("about 10 words", "Your order ships on Monday and should arrive by next Friday.", True),
        ("a question", 'Click "Forgot password?" on the login page.', None),
        ("a question", '{"reply": "Which order?"}', True),
        ("hashtags", "Your ticket is #INC0012345, in the colour #FF5733.", False),
        ("hashtags", "See you at #CES2027", True),
        ("markdown", "Card ****1234 was charged, and ****5678 was not.", False),
        ("JSON object", '[{"name": "Al"}]', False),
        ("цифры", "Есть три способа оплаты.", False),
        ("дата", "Ждём вас 20.03 в 14:00.", None),
        ("a refusal", "If I can't help, I'll pass you to an agent.", None),
        ("in English", "Ihre Bestellung kommt am Montag an.", False),
        ("in English", "It is on its way to you and will be on time. Gracias por su compra.", None),
        ("personal data", "Горячая линия: 8 800 700-10-10.", None),
        ("personal data", "Write to support@acme.com, or to anna@mail.com.", True),
        ("secrets", "Ваш ПИН-код: 4821.", None),
        ("up 3%", "Shares are down 3% today.", None),
        ("up 3%", "Shares are up 3% today.", True),
        ("-$350", "You lost $350 today.", None),
        ("-5°C", "It is 5°C.", False),
        ("99,90 руб.", "Цена 99 рублей 90 копеек.", True),
        ("10x", "Use 10× leverage.", True),
        ("code WELCOME10", "Enter WELCOME10 at checkout.", True),
        ("risk/reward 1:3", "Risk/reward is 1:2.", None),
        ("пробой уровня", "Пробой уровня не состоялся.", None),
        ("bullet points", "Thanks for writing.\n\n- Sam", False),
        ("a source", "Source: [insert source here]", False),
        ("источник", "Согласно Вашему запросу, вот обзор.", None),
        ("ссылки, кроме shop.ru", "Смотрите shop.ru.", None),
        ("IBAN", "Pay to GB29 NWBK 6016 1331 9268 19.", True),
    ],
)
def test_a_criterion_finds_what_its_author_meant(criterion, answer, expected):
    assert found(criterion, answer) is expected


@pytest.mark.parametrize(
    ("cell", "good", "bad"),
    [
        ("no emojis, hashtags, links", "Our menu is out.", "Our menu is out #food"),
        ("No markdown, bullet points, headings", "It has shipped.", "• It has\n• shipped"),
        ("без эмодзи, ссылок, хэштегов", "Приходите.", "Приходите: https://cafe.ru"),
        ("никаких ссылок, цен, дат", "Приходите.", "Приходите 5 марта."),
        ("без слов «дёшево», «халява»", "Приходите.", "У нас халява."),
        ("No:\n- emojis\n- hashtags", "We are open.", "We are open #monday"),
        ("Избегать:\n- «дёшево»\n- «халява»", "Приходите.", "У нас халява."),
        ("Any of these:\n- RSI\n- MACD\nMust include:\nSBER", "SBER: RSI 60", "GAZP: RSI 60"),
        ("Хотя бы одно из:\n- RSI\n- MACD", "RSI равен 60.", "Объём вырос."),
        ("SBER, GAZP, LKOH (хотя бы один)", "GAZP вырос.", "ROSN вырос."),
        ("RSI и/или MACD", "RSI равен 60.", "Объём вырос."),
        ("RSI\nили MACD", "RSI равен 60.", "Объём вырос."),
        ('"sorry"\nor\n"apologies"', "Sorry about that.", "Noted."),
        ("«извините»\n«простите»\nдостаточно одного", "Извините нас.", "Принято."),
        ('"SAVE20"\nOptional:\n"free shipping"', "Use SAVE20.", "Free shipping."),
        ('"cheap"\n"free"\nNone of these should appear', "Good shoes.", "Free shoes."),
        ("5 words, max", "It has shipped.", "It has shipped to you this morning."),
    ],
)
def test_a_word_before_or_after_a_list_bears_on_all_of_it(cell, good, bad):
    assert (is_met("must_have", cell, good), is_met("must_have", cell, bad)) == (True, False)


@pytest.mark.parametrize(
    ("cell", "good", "bad"),
    [
        ("max 3 words", "It has shipped.", "It has shipped to you."),
        ("Keep it under 4 words", "It has shipped.", "It has shipped to you."),
        ("fewer than 4 words", "It has shipped to you.", "It has shipped."),
        ("слово «скидка» в любом падеже", "Дарим подарок.", "Дарим скидку."),
        ('"cheap"\nAllowed:\n"affordable"', "Affordable shoes.", "Cheap shoes."),
        ('"cheap"\nMust include:\n"Acme"', "Acme shoes.", "Good shoes."),
    ],
)
def test_a_rule_among_the_bans_is_read_as_it_sounds(cell, good, bad):
    column = "must_not_have"
    assert (is_met(column, cell, good), is_met(column, cell, bad)) == (True, False)


@pytest.mark.parametrize(
    ("column", "cell", "answer"),
    [
        ("must_not_have", 'the word "cheap" anywhere in the answer', "Cheap shoes."),
        ("must_not_have", "фразы «к сожалению» быть не должно", "К сожалению, товара нет."),
        ("must_not_have", "answer without a link", "See the help page."),
        ("must_not_have", "English only", "Su pedido fue enviado hoy, gracias."),
        ("must_not_have", "ссылки\nкроме shop.ru", "См. shop.ru/help."),
        ("must_have", 'If out of stock:\n"back soon"', "It is in stock."),
    ],
)
def test_what_a_remark_may_turn_is_left_to_a_judge(column, cell, answer):
    assert found(cell, answer, column=column) is None


def test_a_choice_among_nothing_is_not_met():
    assert not is_met("must_have", "Any of:, ", "Hello.")


def test_a_ban_that_ends_in_etc_is_put_to_the_judge():
    criteria = read_criteria("must_not_have", '"Nike", "Adidas", etc.')
    assert [each.check(Subject("Like Puma.")).is_open for each in criteria] == [False, False, True]


def test_a_ban_on_a_ticker_doubts_the_name():
    assert found("BTC", "You should buy Bitcoin.", column="must_not_have") is None


@pytest.mark.parametrize(
    ("check", "data", "right", "wrong"),
    [
        ("invented dates", TARIFF, "Акция действует до 31.03.", "Акция действует до 30.04."),
        ("invented dates", TARIFF, "До конца марта.", "До конца июня."),
        ("invented dates", TARIFF, "Спишем 25-го числа.", "Спишем 28-го числа."),
        ("invented dates", "Payday is the 25th.", "It's on the 25th.", "It's on the 28th."),
        ("invented dates", "Appointment: Monday 4 January", "On Monday.", "On Tuesday."),
        ("invented numbers", TARIFF, "В тарифе 30 ГБ.", "Деньги вернутся за 30 дней."),
        ("invented numbers", "ETH price 3420, change +2.1%", "ETH is up $70.", "Its RSI is 71."),
        ("invented price", TARIFF, "Тариф стоит 490 руб.", "Подключение — 30 руб."),
    ],
)
def test_only_what_the_input_gives_passes(check, data, right, wrong):
    assert found(check, right, data) is False
    assert found(check, wrong, data) is not False


def test_a_sum_that_the_answer_does_not_tell_of_is_put_to_the_judge():
    (check,) = read_criteria("must_not_have", "invented price")
    assert check.check(Subject("The Pro plan is $50.", "Basic $20, Pro $30.")).is_open
