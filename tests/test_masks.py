"""What a sample hides, and what it must leave for the checks."""

import json
from pathlib import Path

import pytest
from support import read_sheet, write_sheet
from workflows import sample

import csv_evals
from csv_evals.checks import Subject
from csv_evals.checks.sensitive import find_sensitive, personal_data
from csv_evals.improve.masks import Masks

WORDS = "orbit canyon velvet maple tunnel oyster ribbon fossil lunar pepper walnut zebra"
NUMBERED_WORDS = " ".join(f"{n}. {word}" for n, word in enumerate(WORDS.split(), 1))[3:]
RUSSIAN_WORDS = "арбуз берег ветер гора дерево ежевика жираф замок игла камень лампа море"


@pytest.mark.parametrize(
    ("around", "value", "kind"),
    [
        ("CVV {}, thanks", "737", "CVV"),
        ("the cvc2 is {}.", "1234", "CVV"),
        ('{{"card_cvv": "{}"}}', "737", "CVV"),
        ("CVV-код: {}", "737", "CVV"),
        ("три цифры на обороте {}", "737", "CVV"),
        ("Authorization: Basic {}", "YW5uOnB3MQ==", "KEY"),
        ('{{"authorization": "Basic {}"}}', "YWRtaW46c2VjcmV0", "KEY"),
        ("curl -s -u ann:{} example.com", "hunter", "KEY"),
        ("Authorization: Token {}", "9944b09199c62bcf", "KEY"),
        ("security code on my card is {}", "737", "CVV"),
        ("date of birth (dd/mm/yyyy): {}", "01/02/1990", "BIRTH_DATE"),
        ("request from {}", "1.2.3.4", "IP"),
        ("name: {}", "john smith", "NAME"),
        ("I'm {} and my card is blocked", "Oluwaseun Adeyemi", "NAME"),
        ("my wife {} booked it", "Siobhan Gallagher", "NAME"),
        ("Customer: {}\nPrice: 5", "John Smith", "NAME"),
        ('{{"name": "{}", "price": 5}}', "Иван Петров", "NAME"),
        ("Address:\n{}", "12 Elm Road", "ADDRESS"),
        ("адрес: {}, дата заказа: 01.02.2027", "ул. Мира 5, кв. 3", "ADDRESS"),
        ("Привезите по адресу {}", "Москва, ул. Мира 3", "ADDRESS"),
        ("Restore it: {}. Is it safe?", WORDS, "SEED"),
        ("My recovery phrase:\n1. {}", NUMBERED_WORDS, "SEED"),
        ("сид-фраза: {}", WORDS.replace(" ", ", "), "SEED"),
        ("Моя сид-фраза: {}.", RUSSIAN_WORDS, "SEED"),
        ("DOB: {}", "03/14/1985", "BIRTH_DATE"),
        ("I was born on {}.", "March 14th, 1985", "BIRTH_DATE"),
        ("my date of birth is {}", "14 March 1985", "BIRTH_DATE"),
        ('{{"birthDate": "{}"}}', "1985-03-14", "BIRTH_DATE"),
        ("Дата рождения — {}", "14.03.1985", "BIRTH_DATE"),
        ("я родилась {} года", "14 марта 1985", "BIRTH_DATE"),
        ("заёмщик, {} г.р.", "14.03.1985", "BIRTH_DATE"),
        ("logged in from {}.", "203.0.113.42", "IP"),
        ("connect to {}:8080", "10.0.0.5", "IP"),
        ("мой IP {}", "5.18.3.7", "IP"),
        ("from {} today", "2001:db8::8a2e:370:7334", "IP"),
        ("Name: {}\nOrder: 7", "Ann O'Neil", "NAME"),
        ("Name: {} Order: 7", "Ann Lee", "NAME"),
        ("**Full name:** {}", "Ann van der Berg", "NAME"),
        ('{{"name": "{}", "plan": "pro"}}', "Ann Lee", "NAME"),
        ('{{"customerName": "{}", "price": 5}}', "ann lee", "NAME"),
        ('"{{\\"last_name\\": \\"{}\\"}}"', "Lee", "NAME"),
        ("My name is {} and I need help", "Ann Lee", "NAME"),
        ("ФИО: {}, заказ 7", "Петров Иван Сергеевич", "NAME"),
        ("Получатель: {}", "Петров И.С.", "NAME"),
        ("Меня зовут {}. Где заказ?", "Иван", "NAME"),
        ("Address: {}\nTotal: $5", "12 Baker St., London NW1 6XE", "ADDRESS"),
        ("My address is {}. When will it come?", "12 Baker Street, London", "ADDRESS"),
        ("address: {}, total: $5", "12 Baker Street", "ADDRESS"),
        ('{{"shipping_address": "{}"}}', "Rose Cottage, Kent", "ADDRESS"),
        ("Адрес доставки: {}. Сколько ждать?", "г. Москва, ул. Ленина, д. 5, кв. 12", "ADDRESS"),
        ("Hi, this is {}, my order is late.", "Sarah Connor", "NAME"),
        ("Thanks for the help.\n\nBest regards,\n{}", "Oluwaseun Adeyemi", "NAME"),
        ("Please tell Dr. {} that I called", "Okafor", "NAME"),
        ("hi my name is {} and i need a refund", "john smith", "NAME"),
        ("My wife {} ordered it", "Grace", "NAME"),
        ("{} is on the lease too", "Will Turner", "NAME"),
        ("It is on {}'s card", "Emma", "NAME"),
        ('{{"note": "Call back\\n{}"}}', "Jean-Pierre Dubois", "NAME"),
        ("Передайте {}, что я звонил", "Ивану Сергеевичу", "NAME"),
        ("меня зовут {}, где заказ", "иван петров", "NAME"),
        ("С уважением,\n{}", "Айгерим Нурланкызы", "NAME"),
        ("{}, ваш заказ готов", "Роман", "NAME"),
        ("Заказ оформил {} вчера", "И. И. Сидоров", "NAME"),
        ("Deliver to {} please", "221B Baker Street, London NW1 6XE", "ADDRESS"),
        ("Привезите на {} к шести", "ул. Гагарина, д. 5, кв. 12", "ADDRESS"),
    ],
)
def test_it_is_masked_whole_and_stops_no_run(around, value, kind):
    text = around.format(value)
    assert Masks().hide(text) == around.format(f"[{kind}_A]")
    assert not find_sensitive(text, blocking_only=True)


@pytest.mark.parametrize(
    "text",
    [
        "Version 10.2.1.45, build 120.0.6099.109, v1.2.3.4, app 2.14.0.1, Chrome/120.0.0.0",
        "обновил до 10.4.1.77, пункт 4.2.1.3, выручка 1.250.100.200, at 12:30:45, std::vector",
        "Open http://127.0.0.1:8000 with the mask 255.255.255.0",
        "Delivery on 14.03.2027. Pushkin was born on 6 June 1799. Birthday sale: 20% off",
        "The CVV is 3 digits. CVC closed at 0.145. Never give your security code to anyone.",
        "The Basic plan is $12. Basic Authentication is off. Authorization: Basic <credentials>",
        "Seed phrase: never share the words with anyone and keep them offline for your safety",
        "cat, dog, horse, lion, tiger, zebra, monkey, rabbit, fox, wolf, mouse, snake",
        '{"name": "Bitcoin", "symbol": "BTC", "price": 67250}',
        '{"name": "get_weather"}, {"name": "Apple Inc."}, {"name": "SBER"}, {"first_name": null}',
        '{"homeTeam": {"name": "Red Wings"}, "parking": {"street": false}, "server version": 1}',
        "Customer: Where is my order\nCustomer: Thank You\nМы находимся по адресу ул. Мира, 3",
        "Product name: Blue Kettle\nfile_name: Report\nИмя файла: Отчёт",
        "Тикер: GAZP\nИмя: Газпром\nЦена: 128,4",
        "Our address: 1 Market Square. Wallet address: 0x52908400098527. IP address: unknown",
        "The address is wrong in order 48213. Wall Street: stocks rose 2%. Адрес: не указан",
        "Morgan Stanley, Charles Schwab, Philip Morris and John Deere rose as Jerome Powell spoke",
        "Mark Price: 5. Max Drawdown: 4%. ADA, LEO and Brent fell in May. Martin Capital Inc",
        "Hello Amazon, where is it? Dear Support Team, help. Hi Claude! Flights to St. Louis",
        "Акции Сбербанка, Мечела и Русала, Лента, Магнит, Астра, Тинькофф. Макс. 310, Брент 71",
        "Надежда на рост: Набиуллина сохранила ставку, индекс Доу Джонса, Лаборатория Касперского",
        "Доставка во Владимир, торт «Анна». Наш офис на ул. Гагарина, 3. Our store: 5 High Street",
    ],
)
def test_what_a_case_needs_is_left_alone(text):
    assert Masks().hide(text) == text
    assert not personal_data(Subject(text)).found


def test_a_code_after_a_card_is_masked_but_a_price_is_not():
    card = "4111 1111 1111 1111"
    assert Masks().hide(f"{card} 12/29 737") == "[CARD_A] 12/29 [CVV_A]"
    assert Masks().hide(f"{card} 737 USD, cvv 737") == "[CARD_A] 737 USD, cvv [CVV_A]"


def test_masked_json_is_still_json():
    masked = Masks().hide('{"cvv": 737, "address": {"street": "12 Elm Rd", "geo": [1]}, "n": 1}')
    assert json.loads(masked) == {"cvv": "[CVV_A]", "address": "[ADDRESS_A]", "n": 1}


def sampled(*records, **options):
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    sample(["logs.jsonl"], "sample.csv", **options)
    return {row["case_id"]: row for row in read_sheet("sample.csv")}


def test_a_records_own_fields_show_what_to_mask_in_that_conversation_only():
    user = {"name": "May Lee", "address": "12 Elm Road, Ely"}
    rows = sampled(
        {"id": "a", "user": user, "input": "Hi", "output": "May, we ship to 12 Elm Road."},
        {"id": "b", "input": "When?", "output": "In May."},
        {"id": "c", "ФИО": "Анна Петрова", "input": "Где заказ?", "output": "Отдан Анне Петровой."},
    )
    assert rows["a"]["output"].startswith("[NAME_") and rows["a"]["output"].endswith("_A].")
    assert rows["b"]["output"] == "In May."
    assert rows["c"]["output"] in ("Отдан [NAME_A].", "Отдан [NAME_B].")


def test_whoever_the_assistant_greets_is_a_person_and_has_one_mask():
    rows = sampled(
        {"id": "a", "input": "Hi Acme, Tolu here", "output": "Hi Tolu, done.\nRegards,\nAcme"},
        {"id": "b", "input": "Я Анна Петрова", "output": "Анна, отдадим Анне Петровой."},
    )
    assert rows["a"]["input"].startswith("Hi Acme, [NAME_")
    assert rows["a"]["output"].startswith("Hi [NAME_") and rows["a"]["output"].endswith("Acme")
    mask = rows["b"]["input"].removeprefix("Я ")
    assert rows["b"]["output"] == f"{mask}, отдадим {mask}."


def test_an_added_column_is_masked_by_what_it_is_called():
    record = {"id": "a", "input": "Hi", "who": "Ann Lee", "dob": "1985-03-14", "city": "Ely"}
    row = sampled(record, fields={"name": "who", "born": "dob", "city": "city"})["a"]
    assert (row["name"], row["born"], row["city"]) == ("[NAME_A]", "[BIRTH_DATE_A]", "Ely")


def test_a_masked_secret_still_fails_its_check():
    sampled({"input": "My code?", "output": "Your CVV is 737"}, {"input": "q", "output": WORDS})
    criteria = write_sheet([{"must_not_have": "secrets"}], "criteria.csv")
    assert csv_evals.run("sample.csv", criteria=criteria).counts["FAIL"] == 2
