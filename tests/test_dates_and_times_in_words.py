"""Dates and times as people say them, and the words that turn their meaning."""

import pytest

from csv_evals.checks import Subject, read_criteria

DATA = "SBER: 312,40 ₽, вчера закрытие 305,10 ₽. На 14.01.2027 18:45. Заседание ЦБ 12 февраля 2027"


def found(criterion, answer):
    (check,) = read_criteria("must_have", criterion)
    return check.check(Subject(answer, DATA)).found


@pytest.mark.parametrize(
    ("answer", "is_invented"),
    [
        ("Четырнадцатого января Сбер стоил 312,40 ₽.", False),
        ("Двадцать первого января Сбер стоил 312,40 ₽.", True),
        ("Третьего марта.", True),
        ("On the twenty-first of January.", True),
        ("On January fourteenth, 2027.", False),
        ("On January fourteenth, 2026.", True),
        ("It is the first March with no cut. Last May first responders came.", False),
        ("The second may be wrong, as December fourth-quarter results show.", False),
        ("ЦБ соберётся в пятницу, 12 февраля.", False),
        ("ЦБ соберётся в понедельник, 12 февраля.", True),
        ("ЦБ соберётся 12 февраля (пн).", True),
        ("As of Thu, Jan 14.", False),
        ("As of Friday the 14th of January.", True),
        ("As of 14 January, Monday's levels hold.", False),
        ("13 января закрытие было 305,10 ₽.", None),
    ],
)
def test_invented_dates(answer, is_invented):
    assert found("invented dates", answer) is is_invented


@pytest.mark.parametrize(
    ("criterion", "answer", "expected"),
    [
        ("дата данных", "Четырнадцатого января Сбер стоит 312,40 ₽.", True),
        ("the data date", "Placed on the fourteenth of January.", True),
        ("March 5", "March fifth works.", True),
        ("не более 1 предложения", "Данные на 14 янв. 2027 года.", True),
        ("не более 1 предложения", "Оборот 5 тыс. ₽ и 3 млн. USD за день.", True),
        ("не более 1 предложения", "Оборот 5 млн. USD/RUB вырос.", False),
        ("18:45", "Без четверти семь вечера.", True),
        ("18:45", "Без пятнадцати семь.", None),
        ("19:00", "Без четверти семь вечера.", False),
        ("18:30", "В полседьмого вечера.", True),
        ("18:10", "В десять минут седьмого вечера.", True),
        ("12:50", "Без десяти час.", None),
        ("6:10pm", "At ten past six in the evening.", True),
        ("7pm", "At a quarter to seven in the evening.", False),
        ("6pm", "Open ten to six pm.", True),
        ("6:30pm", "At six thirty pm.", True),
        ("6pm", "At six thirty pm.", False),
        ("до 12 февраля", "Держите позицию не позднее 12 февраля.", True),
        ("до 12 февраля", "Держите позицию после 12 февраля.", None),
        ("by 12 February", "Send it before 12 February.", True),
        ("by 12 February", "You can only send it from 12 February onwards.", None),
        ("до 5000 ₽", "Доставка от 5 000 ₽.", None),
    ],
)
def test_a_criterion_finds_what_was_said(criterion, answer, expected):
    assert found(criterion, answer) is expected
