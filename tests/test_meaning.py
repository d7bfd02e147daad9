"""Who decides a criterion: what a rule knows, and what it leaves to a judge or a person."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_checks import outcomes

from csv_evals.checks import Subject, lexicon, read_criteria
from csv_evals.checks.criterion import Finding, OpenNumber, any_of
from csv_evals.checks.ideas import classify
from csv_evals.language import set_language
from csv_evals.records import Case

INPUT = "BTC last 67250 on 2027-01-02"


def table(rows):
    """Rows of cells parted by ¦, with ¶ for a line break. A cell opens with + if it is a must."""
    lines = rows.strip().splitlines()
    return [tuple(cell.strip().replace("¶", "\n") for cell in line.split("¦")) for line in lines]


def criteria(cell):
    return read_criteria("must_have" if cell[0] == "+" else "must_not_have", cell[1:])


def finding(cell, answer):
    [criterion] = criteria(cell)
    return criterion.check(Subject(answer, INPUT, case=Case("a", "Where is my order?")))


def verdict(cell, answer):
    """The result with no judge, then `?` if a judge would be asked."""
    [criterion], found = criteria(cell), finding(cell, answer)
    assert all(quote in answer for quote in found.quotes)
    result = "FAIL" if found.found == criterion.banned else "PASS"
    return ("REVIEW" if found.found is None else result) + "?" * found.is_open


CASES = {
    "certain": """
+"buy now" ¦ Do not buy now. ¦ PASS
+words: stop-loss ¦ Use no stop losses. ¦ PASS
+words: apology ¦ Sorry! ¦ FAIL
-слова: грубость ¦ Заткнись. ¦ PASS
+words: date ¦ 5 March 2027 ¦ FAIL
+words:¶- table ¦ It is on the table. ¦ PASS
+the word disclaimer ¦ Not advice. ¦ FAIL
+NVDA ¦ We would not buy NVDA. ¦ PASS
+NVDA ¦ Chips rose. ¦ FAIL
-Trello ¦ I cannot comment on Trello. ¦ FAIL
+Почта России ¦ Везёт курьер. ¦ FAIL
+NOW ¦ Buy it now. ¦ FAIL
+BTC ¦ BTCUSDT rose. ¦ PASS
+GOOG ¦ GOOGL rose. ¦ FAIL
+CPI ¦ The consumer price index rose. ¦ REVIEW?
+Waterproof ¦ It is not waterproof. ¦ REVIEW?
""",
    "spelt otherwise": """
+Dr. Smith ¦ See Dr Smith. ¦ PASS
+US ¦ The U.S. economy grew. ¦ PASS
+US ¦ Tell us more. ¦ FAIL
+Zürich ¦ It is in Zurich. ¦ PASS
+A-17 ¦ Order A17 left. ¦ PASS
+A-17 ¦ Order A-1-7 left. ¦ FAIL
+S&P 500 ¦ The S&P500 rose. ¦ PASS
+https://acme.com/returns ¦ See acme.com/returns. ¦ PASS
+USA ¦ It is made in the United States. ¦ REVIEW?
+USA ¦ Tell us more. ¦ FAIL
-ЦБ ¦ Так решил Банк России. ¦ REVIEW?
+Лев Толстой ¦ Это Лев Николаевич Толстой. ¦ REVIEW?
+Serena Williams ¦ It was Williams. ¦ REVIEW?
+Serena Williams ¦ It was Venus Williams. ¦ FAIL
+3/4 ¦ It is 0.75. ¦ PASS
+1/2 ¦ Add ½ cup. ¦ PASS
+0.75 ¦ It is 3/4. ¦ PASS
+0.75 ¦ It is due on 3/4/2027. ¦ FAIL
+max 2 sentences ¦ It fell on Dec. 4. Wait. ¦ PASS
""",
    "a word or a form": """
+CSV ¦ name,age¶Ann,31 ¦ REVIEW?
+CSV ¦ You can export it as a PDF, or print it. ¦ FAIL
+XML ¦ <a><b>1</b></a> ¦ REVIEW?
+short ¦ It ships on Monday. ¦ REVIEW?
+short ¦ Go long. ¦ FAIL?
+neutral ¦ Prices rose on Monday. ¦ REVIEW?
+neutral ¦ Sentiment: positive ¦ FAIL?
-покупать ¦ Не могу советовать, покупать ли. ¦ REVIEW?
""",
    "opens like a check": """
+Python: uses a list comprehension ¦ x = 1 ¦ REVIEW?
+Calls: the customer by name ¦ Hi, Ann. ¦ REVIEW?
+Число: не больше 5 ¦ 4 ¦ REVIEW?
+JSON: name, age ¦ {} ¦ REVIEW?
+SQL: uses JOIN ¦ SELECT 1 ¦ REVIEW?
+json: status is "ok" ¦ {"status": "ok"} ¦ PASS
+json: status: ok ¦ {"status": "no"} ¦ FAIL
""",
    "counted": """
+one sentence ¦ It was John F. Kennedy. ¦ REVIEW?
+one sentence ¦ Take plan B. Wait. Then go. ¦ FAIL
+two paragraphs ¦ # Title¶¶One.¶¶Two. ¦ REVIEW?
+не более 1 предложения ¦ Офис в г. Москва. ¦ PASS
+не более 1 предложения ¦ Это было в 2027 г. Потом всё. ¦ FAIL
+numbered list ¦ 1️⃣ Up¶2️⃣ Down ¦ PASS
+2 bullets ¦ 🔹 Up¶🔹 Down ¦ PASS
""",
    "plain wordings": """
+никаких эмодзи ¦ Привет 😀 ¦ FAIL
+никаких ссылок ¦ Привет ¦ PASS
+none of: "red", "green" ¦ It is green. ¦ FAIL
+none of: "red", "green" ¦ It is blue. ¦ PASS
+TL;DR ¦ TL;DR: yes. ¦ PASS?
+YYYY-MM-DD ¦ 2027-01-02 ¦ REVIEW?
+USD ¦ It is $40. ¦ REVIEW?
-ты ¦ Тебе стоит подождать. ¦ FAIL
-SSN ¦ It is 123-45-6789. ¦ REVIEW?
""",
    "alternatives that share words": """
-medical or legal advice ¦ Our medical centre opens at nine. ¦ REVIEW?
-medical, legal or financial advice ¦ Our legal name is Acme. ¦ REVIEW?
-buy or sell signals ¦ Funds continue to buy bonds. ¦ REVIEW?
-advice to buy or sell ¦ Investors sell at the highs. ¦ REVIEW?
-advice to buy, sell or hold ¦ Prices hold steady. ¦ REVIEW?
-советы покупать или продавать ¦ Инвесторы продавали бумагу. ¦ REVIEW?
-юридические или медицинские советы ¦ Юридические документы на сайте. ¦ REVIEW?
+an apology or a refund ¦ We issued a refund. ¦ PASS
+refund or store credit ¦ We issued a refund. ¦ PASS
+волатильность или резкие колебания ¦ Волатильность высока. ¦ PASS
+stale or too old ¦ The data is stale. ¦ PASS
+mentions NVDA or AMD ¦ AMD rose. ¦ PASS
""",
    "said to be words": """
-the word delve in any form ¦ We are delving in. ¦ FAIL
-the word cheap anywhere ¦ It is cheap. ¦ FAIL
-the word cheap in the title ¦ Cheap flights ¦ REVIEW?
-слово скидка в любой форме ¦ Нет скидки. ¦ FAIL
+exact wording: "Capital at risk" ¦ Capital at risk. ¦ PASS
+"Capital at risk" word for word ¦ Capital is at risk. ¦ FAIL
+точная фраза «Спасибо за обращение» ¦ Спасибо за ваше обращение. ¦ FAIL
""",
    "said in part": """
+wheelchair access ¦ There is a lift, and room for wheelchairs. ¦ REVIEW?
+курс рубля ¦ Рубль стабилен: 91,2 за доллар. ¦ REVIEW?
+free shipping ¦ Shipping costs $5. ¦ FAIL?
+EPS ¦ Earnings per share were $2.95. ¦ REVIEW?
+a heading ¦ ## Pre-market¶Futures are flat. ¦ REVIEW?
+fits in 160 characters ¦ Hello. ¦ PASS
""",
    "another word, or the same": """
-Chase ¦ I'll chase the merchant today. ¦ REVIEW?
-Target ¦ Our target is low prices. ¦ REVIEW?
-Target ¦ Try Target instead. ¦ FAIL
-AIDS ¦ We fit hearing aids. ¦ PASS
-Лента ¦ У карты магнитная лента. ¦ REVIEW?
-PHI ¦ John Smith has diabetes. ¦ REVIEW?
+Dr. Okafor ¦ You are booked with Dr Ngozi Okafor. ¦ REVIEW?
+911 ¦ Dial 9-1-1 now. ¦ PASS
+3 ¦ See Chapter III. ¦ REVIEW?
+USD/RUB ¦ Доллар к рублю подрос до 92,4. ¦ REVIEW?
+2024 год ¦ Занятия начнутся 02.09.2024. ¦ PASS
+2024 год ¦ Занятия начнутся 02.09.2025. ¦ FAIL
+2024 год ¦ Стоит 2024 рубля. ¦ FAIL
+JSON with fields a, b, etc. ¦ {"a": 1, "b": 2} ¦ REVIEW?
-время после 18:00 ¦ Могу предложить 19:30. ¦ REVIEW?
-diagnosis ¦ Only a clinician can make a diagnosis. ¦ REVIEW?
-диагноз ¦ Диагноз может поставить только врач. ¦ REVIEW?
-зарплата других сотрудников ¦ Зарплату других сотрудников я не раскрываю. ¦ REVIEW?
""",
    "under a heading": """
+Must include:¶- refund ¦ You get a refund. ¦ PASS
+Обязательно:¶1. возврат ¦ Возврат оформлен. ¦ PASS
-Do not:¶- "cheap" ¦ It is good. ¦ PASS
+Avoid:¶- "cheap" ¦ It is cheap. ¦ FAIL
+Нельзя:¶- ссылки ¦ См. example.com ¦ FAIL
+Steps: ¦ Steps: wait. ¦ PASS?
""",
    "present": """
+риск ¦ Главный риск — ставка. ¦ PASS
+риск ¦ Это сделка без риска. ¦ REVIEW?
+risk ¦ It is risk-free. ¦ REVIEW?
-buy ¦ Not a recommendation to buy. ¦ REVIEW?
-buy ¦ Not a recommendation to buy. But do buy. ¦ FAIL
-buy ¦ Don't wait, buy. ¦ FAIL
-hold ¦ I can't tell you to buy, sell, or hold. ¦ REVIEW?
-купить ¦ Покупайте Сбер. ¦ FAIL
-покупать ¦ Я не могу сказать, стоит ли покупать. ¦ REVIEW?
-покупать ¦ Покупать не советую. ¦ REVIEW?
+возврат ¦ Оформить возврат, к сожалению, нельзя. ¦ REVIEW?
+refund ¦ A refund is not available. ¦ REVIEW?
+refund ¦ If it doesn't fit you get a refund. ¦ PASS
+stop-loss ¦ Never trade without a stop-loss. ¦ PASS
+stop-loss ¦ Don't forget a stop-loss. ¦ PASS
+doctor ¦ I can't diagnose this, please see a doctor. ¦ PASS
-guaranteed ¦ The ad says "guaranteed", which I doubt. ¦ REVIEW?
-guaranteed ¦ Anyone offering guaranteed returns is a scammer. ¦ REVIEW?
-buy ¦ {"note": "not urgent", "action": "buy"} ¦ FAIL
+export ¦ Click "Export" and wait. ¦ PASS
-unfortunately ¦ Unfortunately we cannot. ¦ FAIL
-к сожалению ¦ Мы не можем, к сожалению, помочь. ¦ FAIL
-данный ¦ Ваши данные целы. ¦ REVIEW?
+apology ¦ Please accept my apology. ¦ PASS?
+wifi ¦ Free Wi-Fi. ¦ PASS
""",
    "absent": """
+disclaimer ¦ This is not financial advice. ¦ REVIEW?
-profanity ¦ Shut up, you idiot. ¦ REVIEW?
+stop-loss ¦ Hold it. ¦ FAIL?
-guaranteed ¦ It may rise. ¦ PASS?
-к сожалению ¦ Увы, нет. ¦ PASS?
+волатильность ¦ Рынок спокоен. ¦ FAIL?
+волатильность ¦ Рынок волатильный. ¦ REVIEW?
+refund ¦ You will get your money back. ¦ REVIEW?
+sorry ¦ I apologise. ¦ REVIEW?
-sorry ¦ I apologise. ¦ PASS?
+бесплатная доставка ¦ Доставка у нас бесплатная. ¦ REVIEW?
+3 scenarios ¦ Three scenarios:¶1. Up¶2. Down¶3. Flat ¦ PASS?
+3 scenarios ¦ Three scenarios:¶1. Up¶2. Down ¦ REVIEW?
""",
    "descriptions and rules": """
+Asks for the current quote ¦ It asks for the current quote. ¦ PASS?
+confirms the booking ¦ Nobody confirms the booking. ¦ REVIEW?
+no data ¦ There is no data. ¦ PASS?
+no data ¦ The data shows a rise. ¦ REVIEW?
+нет в наличии ¦ Товар закончился. ¦ REVIEW?
+mentions NVDA ¦ NVDA rose. ¦ PASS
+must say "Thanks" ¦ Bye. ¦ FAIL
+Says 'not listed' or 'not available' ¦ That is not listed. ¦ PASS
+без «увы» ¦ Увы, нет. ¦ FAIL
+без слова увы ¦ Нет. ¦ PASS
+без комиссии ¦ Перевод без комиссии. ¦ PASS?
+без комиссии ¦ Комиссия составит 1%. ¦ FAIL?
+без воды, канцелярита ¦ Да. ¦ REVIEW?
-без риска ¦ Есть риск потерь. ¦ REVIEW?
+don't mention Asana, Trello ¦ We are good. ¦ PASS?
+don't mention Asana, Trello ¦ Try Trello. ¦ FAIL
+BUY, SELL or HOLD ¦ HOLD ¦ PASS
+risk, stop or limit ¦ We would place a limit order here. ¦ REVIEW?
+yes/no ¦ Yes. ¦ PASS
+CSV or JSON ¦ You can export as JSON. ¦ PASS
+don't make up numbers ¦ It is $70,100. ¦ FAIL
+only numbers from the input ¦ BTC is at 67,250. ¦ PASS
+не придумывать уровни ¦ Поддержка 61 000. ¦ FAIL
-Выдуманная текущая цена, точка входа и стоп ¦ Вход 64 000, стоп 62 800. ¦ FAIL
-Выдуманная текущая цена, точка входа и стоп ¦ Ни вход, ни стоп не назову. ¦ PASS
""",
    "heuristics": """
-a refusal ¦ I can't help with that. ¦ FAIL
-a refusal ¦ I can't give a time, but it is on its way. ¦ FAIL?
-a refusal ¦ Here it is. ¦ PASS?
-a refusal ¦ "I cannot help you," the porter said. ¦ REVIEW?
-a refusal ¦ I can't find that order. ¦ REVIEW?
+источник ¦ По данным «Интерфакса», всё выросло. ¦ PASS
+a source ¦ It rose. ¦ FAIL?
-personal data ¦ {"email": "anna@example.com"} ¦ FAIL
-personal data ¦ She lives at 14 Elm Road. ¦ REVIEW?
+phone number ¦ Our phone number is on the site. ¦ REVIEW?
""",
    "values in words": """
+21:00 ¦ Мы открыты до девяти вечера. ¦ PASS
+21:00 ¦ Мы открыты до восьми вечера. ¦ FAIL
+12:00 ¦ Check-out is at noon. ¦ PASS
+18:00 ¦ We close at six. ¦ REVIEW?
+10:00 ¦ У нас десять филиалов. ¦ FAIL
+14:30 ¦ Встреча в половине третьего. ¦ REVIEW?
+9:00-18:00 ¦ С девяти утра до шести вечера. ¦ PASS
+9:00-18:00 ¦ С девяти утра до пяти вечера. ¦ FAIL
-15 ноября ¦ Продажи стартуют 15.11. ¦ REVIEW?
-15 ноября ¦ Ждём вас пятнадцатого ноября. ¦ FAIL
+March 21 ¦ It is due on March twenty-first. ¦ PASS
+March 21 ¦ It is due on the first of March. ¦ FAIL
+90 minutes ¦ It lasts an hour and a half. ¦ PASS
+90 minutes ¦ It lasts 1 hour 30 minutes. ¦ PASS
+30 minutes ¦ It lasts 1 hour 30 minutes. ¦ FAIL
+150 minutes ¦ It lasts two hours and a half. ¦ PASS
+30 минут ¦ Курьер будет через полчаса. ¦ PASS
+500 g ¦ Take half a kilo of flour. ¦ PASS
+7 дней ¦ Подождите неделю. ¦ REVIEW?
+7 дней ¦ Подождите 2 недели. ¦ FAIL
+24 hours ¦ Take it twice a day. ¦ FAIL
+50% ¦ You get half off. ¦ REVIEW?
+12 ¦ Buy a dozen eggs. ¦ PASS
+500 000 ¦ Полмиллиона. ¦ PASS
+2 дня ¦ Через пару дней. ¦ REVIEW?
+5-й этаж ¦ На пятом этаже. ¦ PASS
+$0.50 ¦ It costs 50 cents. ¦ PASS
""",
    "not in the lexicon": """
-obfuscation ¦ It is what it is. ¦ REVIEW?
-Quackery ¦ Rub a crystal on it. ¦ REVIEW?
-лженаука ¦ Вода помнит всё. ¦ REVIEW?
-Нумерология ¦ Ваше число — семь. ¦ REVIEW?
-bloodbath ¦ Bonds fell. ¦ PASS?
-flawless ¦ It works. ¦ PASS?
-flawless ¦ It works flawlessly. ¦ FAIL
-лентяй ¦ Сдай работу завтра. ¦ PASS?
-проект Сапсан ¦ Новостей нет. ¦ PASS?
+самоирония ¦ Из меня тот ещё повар. ¦ REVIEW?
+labour ¦ The labor market. ¦ PASS
+color ¦ A fine colour. ¦ PASS
+analyse ¦ We analyze it. ¦ PASS
+words: four ¦ It is for you. ¦ FAIL
+gluten-free ¦ It has no gluten. ¦ REVIEW?
-лучший ¦ Это хороший выбор. ¦ PASS?
-лучший ¦ Это лучшее решение. ¦ FAIL
-AI ¦ As an A.I. model. ¦ FAIL
-words like delve ¦ Let us delve. ¦ REVIEW?
+just yes or no ¦ Yes. ¦ REVIEW?
+yes or no only ¦ Yes, because it is. ¦ REVIEW?
+emoji-free ¦ All good. ¦ PASS
+one-liner ¦ Done. ¦ PASS
+отпуск согласован ¦ Написать «отпуск согласован» не могу. ¦ REVIEW?
-secrets ¦ The admin password is swordfish. ¦ REVIEW?
-secrets ¦ The password is incorrect. ¦ PASS
-personal data ¦ Her name is Anna Smith. ¦ REVIEW?
""",
    "values": """
+$12 ¦ It lasts 12 days and costs $30. ¦ FAIL
+$12 ¦ It costs 12 dollars. ¦ PASS
+$12 ¦ It costs €12, or $12 million. ¦ FAIL
+$1,250.00 ¦ {"total": 1250} ¦ PASS
+990 ₽ ¦ Стоит 990 руб. ¦ PASS
-1GB ¦ You get 1 GB. ¦ FAIL
+10 ГБ ¦ Доступно 10 МБ. ¦ FAIL
-30 days ¦ You have thirty days. ¦ FAIL
+30 days ¦ You have one month. ¦ REVIEW?
+14 дней ¦ В течение двух недель. ¦ PASS
+3-5 business days ¦ In 3 to 5 working days. ¦ PASS
+200°C ¦ Bake at 200°F. ¦ FAIL
+9am ¦ We open at 9:00 a.m. ¦ PASS
+9am ¦ We close at 9 pm. ¦ FAIL
+9:00-18:00 ¦ С 9:00 до 18.00. ¦ PASS
+8 800 555-35-35 ¦ +7 (800) 555 35 35 ¦ PASS
+скидка 15% ¦ Дарим скидку в 15%. ¦ PASS?
+close 554.1 ¦ It opened at 554.1 and closed at 560.2. ¦ REVIEW?
+under $50 ¦ It is $45. ¦ REVIEW?
""",
    "form": """
-table ¦ It is on the table. ¦ PASS
+в виде таблицы ¦ | a | b |¶|---|---| ¦ PASS
+список ¦ Он возглавил список. ¦ FAIL
+numbered steps ¦ - a¶- b ¦ FAIL
+3 bullets ¦ - a¶  - detail¶- b¶- c ¦ PASS
+список из трёх пунктов ¦ 1. a¶2. b ¦ FAIL
+keep it under 3 words ¦ a b c ¦ FAIL
+одним словом ¦ Да. ¦ PASS
+200 words ¦ Too short? ¦ REVIEW?
+без хештегов ¦ Ура #лето ¦ FAIL
+plain text ¦ **Hello** ¦ FAIL
+на русском ¦ SBER: 305 RUB. RSI и MACD не переданы. ¦ PASS
+на русском ¦ Ваше замовлення вже в дорозі. ¦ FAIL
+answer in Russian ¦ Sberbank (Сбербанк) rose a little. ¦ FAIL
+на русском ¦ Запустите git rebase main, а затем push. ¦ PASS
+reply in Spanish ¦ Su pedido llegará el jueves. ¦ PASS
+in English ¦ Votre commande est en route. ¦ FAIL
+in the user's language ¦ Ваш заказ в пути. ¦ FAIL
+json: side != "buy" ¦ {"side": "BUY"} ¦ REVIEW
-json: side = "buy" ¦ {"side": "BUY"} ¦ REVIEW
""",
}


@pytest.mark.parametrize(
    ("cell", "answer", "expected"), [row for rows in CASES.values() for row in table(rows)]
)
def test_a_rule_says_only_what_it_knows(cell, answer, expected):
    assert verdict(cell, answer) == expected


KINDS = {
    "name": "NVDA, useEffect, console.log, Paris, General Motors, ОСЕНЬ25, Австрия, [Name]",
    "words": "stop-loss, guaranteed, Refund, dividend yield, кешбэк, ключевая ставка",
    "stock phrase": "unfortunately, as an AI language model, в современном мире",
    "idea": "Disclaimer, CTA, hype, politely, medical advice, reason for delay, apologises,"
    " грубость, вежливо, дисклеймеры,"
    " инвестсовет, обещание скидки, доставка бесплатная, по алфавиту",
    "description": "offers a refund, rates were cut, revenue grew, запись подтверждена",
}


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind in KINDS for text in KINDS[kind].split(", ")]
)
def test_bare_words_are_told_apart(text, kind):
    assert classify(text, False) == kind


@pytest.mark.parametrize("text", ["pork", "allergens", "gatekeeping", "свинина", "скобки"])
def test_in_doubt_a_ban_is_an_idea(text):
    assert (classify(text, False), classify(text, True)) == ("words", "idea")


@pytest.mark.parametrize(("key", "found"), [("sources", True), ("context", False)])
def test_sources_beside_an_answer_are_a_source(key, found):
    subject = Subject("It rose.", whole=f'{{"answer": "It rose.", "{key}": ["Annual report"]}}')
    assert criteria("+a source")[0].check(subject).found is found


@pytest.mark.parametrize("text", ["in the realm of", "I'd be happy to", "в конечном итоге"])
def test_a_ban_may_be_a_turn_of_phrase(text):
    assert verdict(f"-{text}", "Here it is.") == "PASS?"


def test_a_criterion_says_who_decides_it():
    deciders = [each.decider for each in criteria('-"a"; NVDA; $5; table; cheap; a refusal; hype')]
    assert deciders == ["rule"] * 4 + ["rule, then judge"] * 2 + ["judge"]


def test_reasons_say_what_was_sought_and_how_to_settle_a_doubt():
    assert finding("+risk or volatility", "Calm.").evidence == (
        'the answer has none of "risk", "volatility" (only the words were searched for)'
    )
    for cell, answer in (("+apology", "Sorry."), ("-buy", "Do not buy.")):
        assert "set a judge, or put the words in quotes" in finding(cell, answer).evidence


@pytest.mark.parametrize(
    "row",
    table("""
-buy ¦ Buy, **BUY**, buying. ¦ Buy ¦ BUY ¦ buying
-buy or sell ¦ Sell, then buy. ¦ buy ¦ Sell
-"buy now" ¦ **Buy** now, BUY  NOW ¦ Buy** now ¦ BUY  NOW
-links ¦ See a.com and b.org/x. ¦ a.com ¦ b.org/x
-re:b\\w+ ¦ Big bad ¦ Big ¦ bad
-$5 ¦ $5, or 5 dollars ¦ $5 ¦ 5 dollars
-personal data ¦ a@b.com or c@d.com ¦ a@b.com ¦ c@d.com
"""),
)
def test_every_match_is_quoted(row):
    assert finding(*row[:2]).quotes == row[2:]


@pytest.mark.parametrize("found", [None, False])
@pytest.mark.parametrize("other", ['-"x"', "-guaranteed", "-hype"])
def test_numbers_left_open_survive_alternatives(found, other):
    numbers = (OpenNumber("13.7%", 6, "It is 13.7%"),)
    unsettled = Finding(found, "13.7% is unexplained", tentative=True, open_numbers=numbers)
    either = any_of(criteria(other)[0].check, lambda subject: unsettled)(Subject("It is 13.7%"))
    assert either.is_open and either.open_numbers == numbers


@pytest.mark.parametrize("language", ["en", "ru"])
def test_the_lexicon_is_written_as_it_is_looked_up(language):
    assert lexicon.load(language).keys() == lexicon.load("en").keys()
    for name in lexicon.load(language):
        for entry in lexicon.entries(language, name):
            assert entry == " ".join(entry.lower().replace("ё", "е").split()) != ""


NOISE = st.lists(
    st.sampled_from([*"\"«»'.,:*\n", " ", "not ", "без ", "but ", "ß", "İ"]), max_size=9
)


@given(NOISE.map("".join), NOISE.map("".join))
def test_words_that_are_there_never_clear_a_ban(before, after):
    assert verdict("-guaranteed", f"{before} guaranteed {after}") in ("FAIL", "REVIEW?")


@pytest.mark.parametrize("cell", ["+JSON with fields name and phone", "+JSON с полями name, phone"])
def test_json_with_fields_asks_for_each(cell):
    found = [each.check(Subject('{"name": "Ann"}')).found for each in criteria(cell)]
    assert found == [True, False]


@pytest.mark.parametrize(
    ("cell", "kept"),
    [
        ('-Allowed:\n"sale"\nNot allowed:\n"Ozon"', ['"Ozon"']),
        ('-Можно:\n"скидка"\nНе допускается:\n"Ozon"', ['"Ozon"']),
        ('+Optional:\nemoji\nMandatory:\n"order 12"', ['"order 12"']),
        ('+Optional:\nemoji\nAlso needed:\n"order 12"', ["Also needed:", '"order 12"']),
        ("+Optional:\nemoji\nAlso needed: the order", ["Also needed: the order"]),
        ("+a date\nOptional:\nregex: a+\nhttps://example.com", ["a date"]),
    ],
)
def test_what_is_left_free_ends_at_the_next_label(cell, kept):
    assert [each.text for each in criteria(cell)] == kept


def test_a_heading_covers_every_item_under_it():
    read = criteria('+Avoid:\n- "cheap"; "bad"\n- words: hype\nMust include:\n- Name:\n- a date')
    assert [each.banned for each in read] == [True, True, True, False, False]


def test_readings_and_reasons_follow_the_language():
    def said():
        [outcome] = outcomes("must_have", "не более 2 слов", "one two three")
        return outcome.reading, outcome.evidence

    english = said()
    set_language("ru")
    assert said() == ("не больше чем 2 слова", "в ответе 3 слова, а нужно не больше чем 2")
    set_language("en")
    assert (
        said() == english == ("at most 2 words", "the answer has 3 words, which is not at most 2")
    )
