"""CSV files as people save and type them."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_sheet, write_sheet

import csv_evals
from csv_evals.errors import UserError
from csv_evals.sheets import open_file
from csv_evals.sheets.table import MOST_ROWS


def table_of(data, name="cases.csv"):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return open_file(Path(name)).read()


def cells_of(data, name="cases.csv"):
    table = table_of(data, name)
    assert not table.problems
    return [[table.cell(row, "input"), table.cell(row, "must_have")] for row in table.rows()]


def refusal(data, name="cases.csv"):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    with pytest.raises(UserError) as raised:
        csv_evals.run(name, lang="en")
    return str(raised.value)


CLEAN = "input,must_have\nКурс евро растёт,риск\nBTC 67250,007\n"
TABS = CLEAN.replace(",", "\t")
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1251": CLEAN.encode("cp1251"),
    "utf-16 with tabs": TABS.encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Market brief, version 2; draft\n\n" + CLEAN,
    "title that is a column's name": "Input\n" + CLEAN,
    "export details": "Prompt,brief.md\nOwner,Ann\n,\n" + CLEAN,
    "group names": "Question,Judge\n" + CLEAN,
    "capitals": CLEAN.replace("input,must_have", "Input,Must Have"),
    "hints": CLEAN.replace("input,must_have", "Input *,Must-have (one per line)"),
    "russian": CLEAN.replace("input,must_have", "Вход,Должно быть"),
    "empty rows": CLEAN.replace("\nBTC", "\n\n,,\n   \nBTC") + ",\n" * 100,
    "empty columns": "".join(f",{line.replace(',', ',,')},,\n" for line in CLEAN.splitlines()),
    "spaces after commas": CLEAN.replace(",", ", "),
    "stray last comma": CLEAN.replace("риск", "риск,"),
    "two files joined": CLEAN.replace("\nBTC", "\n\ufeffInput,must_have\nBTC"),
    "joined by copy on Windows": CLEAN + "\x1a",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_cases(way):
    assert cells_of(SAVED[way]) == [["Курс евро растёт", "риск"], ["BTC 67250", "007"]]


@pytest.mark.parametrize("name", ["a.tsv", "a.txt", "a.CSV"])
def test_the_extension_does_not_decide_the_separator(name):
    assert cells_of(TABS, name) == cells_of(CLEAN, name) == cells_of(CLEAN)


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ('x,"buy now"; risk', ["x", '"buy now"; risk']),
        ('x,risk; "buy now"', ["x", 'risk; "buy now"']),
        ('x,"buy, now" or "sell, now"', ["x", '"buy, now" or "sell, now"']),
        ('"Hello" he said,x', ['"Hello" he said', "x"]),
        ('x,"buy now"', ["x", "buy now"]),
        ('x,"""buy now"""', ["x", '"buy now"']),
        ('x, "a, b"', ["x", "a, b"]),
        ('"a, b" ,x', ["a, b", "x"]),
        ('"He said "no", twice",x', ['He said "no", twice', "x"]),
        ('"He said \\"no\\", twice",x', ['He said "no", twice', "x"]),
        ('"{"px":5,"side":"buy"}",x', ['{"px":5,"side":"buy"}', "x"]),
        ('{"px":5},a 5" screen', ['{"px":5}', 'a 5" screen']),
        ('"one\r\ntwo",C:\\', ["one\r\ntwo", "C:\\"]),
        ("  indented,NA", ["  indented", "NA"]),
    ],
)
def test_quotes_as_people_type_them(line, cells):
    rows = cells_of(f'input,must_have\n{line}\n"last,\nrow",""\n')
    assert rows == [cells, ["last,\nrow", ""]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('input,must_have\nok,x\n"open,x\nnext,y\n', "row 3: a quote is not closed"),
        ('input,must_have\n"open,x\n"next, one",y\n', "row 2: a quote is not closed"),
        ('input,must_have\n"open,"a, b"\nnext,y\n', "row 2: a quote is not closed"),
        ("input,must_have\nHello, world,x\n", "row 2: has more cells"),
        ("input,must_have,must_not_have\nHello, world,x,\n", "row 2: has more cells"),
        ("input,must_have,must_not_have\nBTC 67,250,x,\n", "row 2: has more cells"),
        ("input,must_have\n,\n", "has no cases"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("Hello,hi\nBye,bye\n", "no header row"),
        ('"input,must_have"\n"a,b"\n', "A1: all the columns are in one cell"),
        ("id,input\na,x\na,y\n", 'A3: the case_id "a" is already used in row 2'),
        ("input,must_have,Must Have\nx,y,z\n", "C1: there are two must_have columns"),
        ("input,must_have\nx,y\nmust_have,input\ny,x\n", "B3: this row is a second header"),
        ("input,must_not_have\nx,#NAME?\n", "B2: holds the spreadsheet error"),
        ("input,must_not_have\nx,#SPILL!\n", "B2: holds the spreadsheet error"),
        ("input,must_not_have\nx,#ОШИБКА!\n", "B2: holds the spreadsheet error"),
        (f"input,attachment\nx,{'pasted text ' * 30}\n", "B2: the attachment is not the name"),
        ("input,attachment\nx,a\0.txt\n", "B2: the attachment is not the name"),
        (b"PK\x03\x04\x14\x00", "is a workbook"),
    ],
)
def test_what_cannot_be_read_names_its_cause(text, said):
    assert said in refusal(text)


@pytest.mark.parametrize(
    ("ban", "encoding"), [("покупай", "cp1251"), ("нет данных", "cp1251"), ("déjà vu", "cp1252")]
)
def test_a_lone_word_in_a_code_page(ban, encoding):
    text = "input,must_not_have\n" + "The price rose today,sell\n" * 30 + f"BTC,{ban}\n"
    assert table_of(text.encode(encoding)).at(31, 1) == ban


def test_rows_with_nothing_to_ask_or_check_are_not_cases():
    text = "input,must_have,output,layer,done\nx,x,x,core,TRUE\n,,,core\n,,,,FALSE\nFALSE\n"
    Path("cases.csv").write_text(text, "utf-8")
    assert [each.case.input for each in csv_evals.run("cases.csv").run.results] == ["x", "FALSE"]
    results = Path("cases.results.csv")
    results.write_bytes(results.read_bytes().replace(b",,,core", b",,,stable"))
    csv_evals.run("cases.csv")
    assert any(b",,,stable" in kept.read_bytes() for kept in Path().glob("*.csv"))


@pytest.mark.parametrize("link", ["https://docs.google.com/spreadsheets/d/x", "docs.google.com/x"])
def test_a_link_is_not_a_file(link):
    with pytest.raises(UserError, match="only a file"):
        open_file(Path(link))


def test_a_file_name_in_another_encoding_is_refused_clearly():
    with pytest.raises(UserError, match="Rename it"):
        csv_evals.run("\udcea\udce5\udce9\udcf1.csv")


def test_a_table_inside_an_input_does_not_choose_the_separator():
    inner = "Data:\nid;question;answer;note;tags\n1;a;b;c;d"
    assert cells_of(f'input,must_have\n"{inner}",x\n') == [[inner, "x"]]


def test_a_cell_past_the_limit_is_refused():
    assert "row 2: has a cell of more than" in refusal("input,x\n" + "a" * 10_000_001 + ",b\n")


def test_too_many_rows_are_refused():
    assert "the limit is 250,000 rows" in refusal("input\n" + "x\n" * MOST_ROWS)


def test_a_missing_file_suggests_its_neighbour():
    Path("cases.csv").write_text(CLEAN, "utf-8")
    with pytest.raises(UserError, match=r"Did you mean cases\.csv"):
        csv_evals.run("case.csv")


@pytest.mark.parametrize("body", ["Hello, world\nBye\n", '"Hello, world"\nBye\n'])
def test_a_single_column_is_not_split(body):
    assert cells_of("input\n" + body) == [["Hello, world", ""], ["Bye", ""]]


@pytest.mark.parametrize("case_id", ["total", "# 2"])
@pytest.mark.parametrize("column", ["expected", "keywords", "attachment", "history", "__expected"])
def test_a_case_may_have_the_id_of_a_total_or_a_comment(case_id, column):
    Path("cases.csv").write_text(f"id,ticker,{column}\na,BP,x\n{case_id},TTE,y\n", "utf-8")
    assert list(open_file(Path("cases.csv")).read().rows()) == [1, 2]


def test_totals_and_comments_are_not_cases():
    assert cells_of("id,input,must_have,n\n# core\na,x,y,2\nTotal,,,2\n") == [["x", "y"]]


def test_a_sheet_of_variables_has_its_first_wide_row_as_header():
    table = table_of("Phrases\nlanguage;topic\nFrench;history\n")
    assert (table.own_columns, list(table.rows())) == ({"language": 0, "topic": 1}, [2])


def test_results_keep_the_separator_and_every_cell():
    table_of("input;must_have;output;code\nEUR 1,08;1,08;- EUR 1,08;007\n")
    assert csv_evals.run("cases.csv").passed
    written = Path("cases.results.csv").read_bytes()
    assert written.startswith(b"\xef\xbb\xbfinput;must_have;output;code;result")
    assert b"\nEUR 1,08;1,08;'- EUR 1,08;007;PASS" in written
    assert open_file(Path("cases.results.csv")).read().cell(1, "output") == "- EUR 1,08"


def test_results_go_right_beside_a_padded_table():
    table_of("input,must_have,output,,,\nx,y,y,,,\n")
    csv_evals.run("cases.csv")
    assert list(read_sheet()[0])[3] == "result"


@pytest.mark.parametrize("opened_with", ",;\t")
@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-1+1", "@cmd|x", '"=1+1"'])
def test_no_piece_of_an_answer_is_a_formula_under_any_separator(formula, separator, opened_with):
    answer = "ok" + "".join(f"{mark}{formula}{mark}x" for mark in ";,\t\n") + "\n- a list, -5%"
    table_of(f"input{separator}must_have\nq{separator}ok\n")
    csv_evals.run("cases.csv", model=lambda text: answer)
    text = Path("cases.results.csv").read_text("utf-8")
    cells = [c for row in csv.reader(io.StringIO(text), delimiter=opened_with) for c in row]
    assert not [cell for cell in cells if cell.lstrip('"').startswith(formula.strip('"'))]
    assert "\n- a list, -5%" in text
    assert open_file(Path("cases.results.csv")).read().cell(1, "output") == answer


@pytest.mark.parametrize("column", ["tags", "human_verdict", "draft"])
def test_a_persons_cells_stay_as_typed_and_ours_are_guarded(column):
    table_of(f"input,own,{column}\n'=SUM(A1),=1+1\n")
    sheet = open_file(Path("cases.csv"))
    for row in (2, 3):
        sheet.update(lambda table, row=row: {row: {0: "=2+2"}})
    assert [row[0] for row in sheet.read().grid[1:]] == ["'=SUM(A1)", "=2+2", "=2+2"]
    typed, *ours = read_sheet("cases.csv")
    assert (typed["input"], typed["own"]) == ("'=SUM(A1)", "=1+1")
    assert [row["input"][0] for row in ours] == ["'", "'"]


def test_too_many_cells_are_refused_before_they_are_split(monkeypatch):
    for module in ("table", "delimited"):
        monkeypatch.setattr(f"csv_evals.sheets.{module}.MOST_CELLS", 1000)
    commas = "," * 2000
    assert cells_of(f'input,must_have\n"{commas}",x\n{commas}\n') == [[commas, "x"]]
    assert "is too large" in refusal("input,must_have\n" + "1," * 2000 + '"not closed')


TEXT = st.text(" ,;\"'=-\r\n\tая1\\`\xa0(|", max_size=8)


@pytest.mark.parametrize("last", ["human_verdict", "run_info"])
@given(st.lists(st.lists(TEXT, min_size=2, max_size=2), max_size=4))
def test_what_is_written_reads_back(last, rows):
    sheet = open_file(Path("made.csv"))
    sheet.create([["case_id", "input", last], *(["a", *row] for row in rows)])
    table = sheet.read()
    assert [[table.at(row, 1), table.at(row, 2)] for row in table.rows()] == rows


@given(
    st.lists(st.lists(TEXT.filter(lambda t: "\xa0" not in t), min_size=2, max_size=2), max_size=4)
)
def test_one_typed_quote_does_not_change_the_other_rows(rows):
    text = io.StringIO()
    csv.writer(text).writerows([["input", "must_have", "id"], *([*row, "a"] for row in rows)])
    assert cells_of(text.getvalue() + '"a" b,c') == [*rows, ['"a" b', "c"]]


@pytest.mark.parametrize("encoding", ["cp1251", "cp866"])
@pytest.mark.parametrize("ban", ["покупай", "риск", "сигнал, убыток", "«Покупай сейчас»"])
def test_a_ban_in_an_old_code_page_never_passes(ban, encoding):
    ban = ban if encoding == "cp1251" else ban.strip("«»")
    rows = "".join(f"What is the price {n}?,It is not known.,sell\n" for n in range(300))
    answer = "Покупай сейчас: риск есть сигнал"
    Path("rules.csv").write_bytes(
        f'input,output,must_not_have\n{rows}q,x,"{ban}"\n'.encode(encoding)
    )
    write_sheet([{"input": "q", "output": answer}])
    try:
        assert not csv_evals.run("cases.csv", criteria="rules.csv").passed
    except UserError as error:
        assert "CSV UTF-8" in str(error)
