"""A number of the input that the answer tells the other way round."""

import pytest

from csv_evals.checks import Subject
from csv_evals.checks.grounding import invented_numbers

TARGET = "Morgan Stanley raises NVDA PT to $142 from $118"
RATE = "ЦБ снизил ставку с 21% до 20%"


@pytest.mark.parametrize(
    ("data", "wording", "right", "wrong"),
    [
        ("ETF trades at a discount of 1.2% to NAV", "It is at a 1.2% {}.", "discount", "premium"),
        ("Urals торгуется с дисконтом $12 к Brent", "{} Urals — $12.", "Дисконт", "Премия"),
        ("Trade deficit: $68.2bn in May", "The trade {} was $68.2bn.", "deficit", "surplus"),
        ("EPS beat estimates by $0.05", "EPS {} by $0.05.", "beat", "missed"),
        ("Minimum withdrawal: 500 USD", "The {} withdrawal is 500 USD.", "minimum", "maximum"),
        ("Gross salary 4,200 EUR", "You get 4,200 EUR {}.", "gross", "net"),
        (TARGET, "Morgan Stanley's new target on NVDA is {}.", "$142", "$118"),
        (TARGET, "It {}.", "raised its target to $142", "cut its NVDA target to $118 from $142"),
        ("RBA cuts cash rate to 3.85% from 4.10%", "The cash rate is now {}.", "3.85%", "4.10%"),
        (RATE, "Ставка теперь {}.", "20%", "21%"),
        (
            "AAPL 231.40, previous close 226.10",
            "AAPL {}.",
            "rose from 226.10 to 231.40",
            "fell from 231.40 to 226.10",
        ),
        (RATE, "ЦБ снизил ставку до {}.", "20%", "21%"),
    ],
)
def test_only_the_right_way_round_passes(data, wording, right, wrong):
    assert invented_numbers(Subject(wording.format(right), data)).found is False
    assert invented_numbers(Subject(wording.format(wrong), data)).found is not False


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        ("Prices range from $12 to $15", "Now you can get one at $12."),
        ("The price rose from $12 to $15", "The price is now $15, up from $12."),
        ("The price rose from $12 to $15", "The new price is $15 instead of $12."),
        (RATE, "Теперь ставка 20%, а не 21%."),
        ("BTC fell from 62,000 to 60,000.", "BTC fell; a recovery to 62,000 is far off."),
        ("Drive takes 45 min", "It takes 45 minutes maximum."),
        ("Students get a 20% discount on all plans", "Students get 20% off Premium."),
    ],
)
def test_what_only_looks_reversed_passes(data, answer):
    assert invented_numbers(Subject(answer, data)).found is False


def test_a_spread_told_from_its_other_side_does_not_fail():
    data, answer = "Urals trades at a $12 discount to Brent", "Brent has a $12 premium to Urals."
    assert not invented_numbers(Subject(answer, data)).found
