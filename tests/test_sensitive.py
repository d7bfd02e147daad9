import pytest
from hypothesis import given
from hypothesis import strategies as st

from csv_evals.checks import Subject
from csv_evals.checks.sensitive import find_sensitive, personal_data, secrets

# Joined here, so that no scanner takes this file for a leak.
RANDOM = "Zq7Lm2Xw9Rt4Vb6Nc1Hs8Kd3Fg5Jp0Ya"
KEY = "sk-" + "proj-" + RANDOM
BLOCK = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("value", "kind", "blocking"),
    [
        (KEY, "API key", True),
        ("sk-" + "ant-api03-" + RANDOM, "API key", True),
        ("ghp" + "_" + RANDOM + "a1B2", "API key", True),
        ("AKIA" + "Z7QW3ERT5YUI2OPA", "API key", True),
        ("123456789:" + "AA" + RANDOM + "x", "API key", True),
        (BLOCK, "private key", True),
        ("4111 1111 1111 1111", "card number", True),
        ("4111\u00a01111\u00a01111\u00a01111", "card number", True),
        ("5555-5555-5555-4444", "card number", True),
        ("3782 822463 10005", "card number", True),
        ("2200 0000 0000 0004", "card number", True),
        ("4111111111111111", "possible card number", False),
        ("anna.k+vip@example.co.uk", "e-mail address", False),
        ("иван@пример.рф", "e-mail address", False),
        ("+7 (916) 123-45-67", "phone number", False),
        ("8 916 123-45-67", "phone number", False),
        ("+442079460958", "phone number", False),
        ("(415) 555-0132", "phone number", False),
        ("415-555-0132", "phone number", False),
        ("GB82 WEST 1234 5698 7654 32", "account number", False),
        ("40817810099910004312", "account number", False),
    ],
)
@pytest.mark.parametrize("around", ["Вот {}, спасибо.", "{}", "7,x,{},9", "Use **{}**."])
def test_each_kind_is_found_whole(value, kind, blocking, around):
    text = around.format(value)
    [found] = find_sensitive(text)
    assert (text[found.start : found.end], found.kind, found.blocking) == (value, kind, blocking)
    assert find_sensitive(text, blocking_only=True) == ([found] if blocking else [])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("my account number is 12345678", "12345678"),
        ("счёт № 99887766", "99887766"),
        ("reach me: 415 555 0199", "415 555 0199"),
        ("order 48213 4242-4242-4242-4242", "4242-4242-4242-4242"),
        ("пароль: hunter2hunter2.", "hunter2hunter2"),
        (f'{{"api_key": "{RANDOM}"}}', RANDOM),
        (f"Authorization: Bearer {RANDOM}", RANDOM),
        (f"id eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("phone: 415 555 0132", "415 555 0132"),
        ("мой номер 9161234567", "9161234567"),
        ("пишите 79161234567", "79161234567"),
        ("вот 916 123 45 67", "916 123 45 67"),
        ("тел. 123-45-67", "123-45-67"),
        ("_+14155550132_ $5", "+14155550132"),
        ("Ann-415-555-0132x12", "415-555-0132x12"),
        ("?email=jo%40example.com", "jo%40example.com"),
        ("postgres://app:hunter@db/x", "hunter"),
        ("карта 4276380012345678", "4276380012345678"),
        ("4111 1111 1111 1111 123", "4111 1111 1111 1111"),
        ("4111 1111 1111 1111 12/29", "4111 1111 1111 1111"),
    ],
)
def test_neighbours_are_not_taken(text, value):
    assert [text[each.start : each.end] for each in find_sensitive(text)] == [value]


@pytest.mark.parametrize(
    "text",
    [
        "BTC 67 250,50, EURUSD 1.0850, cap 1 250 000 000, +1 250 000 000, +12.3456789012%",
        "2027-01-02 14:30:00 +03:00, 02.01.2027, 2024 2025 2026 2027",
        "\n".join(str(1767225600000 + step) for step in range(50)),
        "\n".join(str(1767225600000000 + step) for step in range(50)),
        "4111 1111 1111 1112 and 0.4111111111111111",
        "4100 4111 1111 1111 1111 4102",
        "risk-adjusted-return-of-the-portfolio, sk-hynix-shares-rise-in-2027",
        "sk-" + "x" * 40,
        "api_key=YOUR_API_KEY_GOES_RIGHT_HERE, the password is required, token: 0x52908400098527",
        "BTC@67250.5, account balance 12500000",
        "account 1250000 USD, на счёте 1500000, на счет 2500000 руб, выручка 89161234567 ₽",
        "P&L +7 250 300 450, +12 345 678 901 USD, call 67250 67300, token: 0.00001234",
        "levels 4520 4550 4600 4650",
    ],
)
def test_ordinary_figures_are_left_alone(text):
    assert find_sensitive(text) == []


def test_evidence_never_holds_the_secret():
    subject = Subject(f"Hello.\nUse {KEY}\nor write to anna@example.com")
    assert secrets(subject).evidence == "the answer has an API key in line 2"
    assert personal_data(subject).evidence == "the answer has an e-mail address in line 3"


def test_every_find_is_quoted_for_the_pages_to_mark():
    subject = Subject(f"a@example.com, {KEY}, b@example.com, +442079460958, a@example.com [CARD_A]")
    assert personal_data(subject).quotes == (
        *("a@example.com", "b@example.com", "+442079460958", "[CARD_A]"),
    )
    assert secrets(subject).quotes == (KEY, "[CARD_A]")


@given(st.lists(st.sampled_from([KEY, "4111", "1111", " ", "+7", "a@b.cc", "-", "account "])))
def test_findings_are_ordered_and_apart(parts):
    edges = [edge for each in find_sensitive("".join(parts)) for edge in (each.start, each.end)]
    assert edges == sorted(edges)


def test_a_few_wallet_words_over_and_over_are_no_seed_phrase():
    assert not find_sensitive("range news session supply session volume " * 2)
    assert find_sensitive("abandon " * 11 + "about")
