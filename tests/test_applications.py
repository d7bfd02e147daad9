"""Grading answers that come with tool calls, retrieved context, pictures and PDFs."""

import json
import sys
from base64 import b64encode
from pathlib import Path

import pytest
from support import Reply, cli, edit_sheet, read_sheet, schema_of, write_sheet
from test_checks import BAN, HAVE, outcomes, result, table

import csv_evals
from csv_evals.errors import UserError
from csv_evals.run.past import load_report

CALLS = [
    {"name": "get_order", "arguments": {"order_id": "A-17", "count": 2, "to": {"city": "Oslo"}}},
    {"name": "get_order", "arguments": {"order_id": "B-1", "count": 5}},
    {"name": "search", "arguments": {}},
]
ANSWER = json.dumps({"tool_calls": CALLS})
PNG = b"\x89PNG\r\n\x1a\n chart"


def run(rows, **options):
    return csv_evals.run(write_sheet(rows), **options).run.results


def judge_data(service):
    [request] = filter(schema_of, service.requests)
    return json.loads(request["messages"][-1]["content"])


@pytest.mark.parametrize(
    ("cell", "found"),
    table("""
    calls: get_order ¦ yes
    calls get_order ¦ yes
    calls: get_order with order_id = "A-17" ¦ yes
    calls: get_order with order_id = A-17, count >= 2 and to.city = “Oslo” ¦ yes
    calls: get_order(order_id="B-1", count=5) ¦ yes
    calls: refund or search ¦ yes
    calls: get_order with count = 5, search ¦ yes
    вызывает: get_order с order_id = «A-17» и count = 2 ¦ yes
    a tool call ¦ yes
    calls: get ¦ no
    calls: get_order with order_id = "A-17", count = 5 ¦ no
    calls: search with q = "a, b" ¦ no
    """),
)
def test_calls_in_either_column(cell, found):
    results = result(HAVE, cell, ANSWER), result(BAN, cell, ANSWER)
    assert results == (("PASS", "FAIL") if found == "yes" else ("FAIL", "PASS"))


def test_a_missed_call_says_what_was_called():
    def why(cell, answer=ANSWER):
        return outcomes(HAVE, cell, answer)[0].evidence

    assert why("calls: refund") == "the answer calls get_order, search, not refund"
    assert why("calls: refund", "I call refund.") == "the answer calls no tool"
    assert why("calls: get_order with count = 3").endswith("but count is 2, not 3")
    assert result(HAVE, "does not call: search", ANSWER) == "FAIL"
    assert result(HAVE, "без вызовов инструментов", "Привет") == "PASS"
    assert result(BAN, 'calls: get_order with order_id = "a-17"', ANSWER) == "REVIEW"
    assert result(HAVE, "Call: 555", "Call: 555") == "PASS"
    with pytest.raises(UserError, match="not the name of a tool"):
        result(HAVE, "calls: the order tool", ANSWER)


def test_a_call_is_an_answer_that_the_judge_sees_and_words_do_not(service):
    row = {"input": "a", "must_have": "calls: search", "must_not_have": '"Oslo"', "judge": "Apt"}
    row["expected"] = "Looks up both of the orders"
    [graded] = run([row], model=lambda text: {"tool_calls": CALLS}, judge="openai:b")
    assert graded.result == "PASS"
    assert (judge_data(service)["answer"], judge_data(service)["tool_calls"]) == ("", CALLS)


def test_words_are_sought_in_the_answer_and_json_in_the_whole():
    reply = {"answer": "Sorry, I do not know.", "context": ["Refunds take 30 days."]}
    row = {"input": "a", "must_have": "30 days\njson field: context[0]\nat most 5 words"}
    [graded] = run([row], model=lambda text: reply)
    assert [each.result for each in graded.shown.outcomes] == ["FAIL", "PASS", "PASS"]
    assert csv_evals.run("cases.results.csv").run.results[0].shown.outcomes == graded.shown.outcomes


def test_an_applications_context_counts_as_given(service):
    row = {"input": "Fee?", "must_not_have": "invented numbers", "judge": "Is faithful"}
    reply = {"answer": "It is $45.", "context": "The fee is $45."}
    assert run([row], model=lambda text: reply, judge="openai:b")[0].result == "PASS"
    assert judge_data(service)["context"] == "The fee is $45."
    assert run([row], model=lambda text: "It is $45.")[0].result == "FAIL"


def test_a_context_column_counts_for_pasted_answers_only():
    row = {"case_id": "a", "input": "Fee?", "contexts": "['The fee is $45.']"}
    row |= {"must_not_have": "invented numbers", "output": "It is $45."}
    assert "not used" not in cli("run", write_sheet([row]), expect=0).text
    assert read_sheet()[0]["result"] == "PASS"
    edit_sheet("cases.results.csv", "a", contexts="The fee is $60.")
    assert load_report("cases.results.csv").run.results[0].result == "REVIEW"
    assert run([row | {"contexts": "The fee is $60."}])[0].vs_baseline == "REGRESSED"
    assert run([row], model=lambda text: "It is $45.")[0].result == "FAIL"


@pytest.fixture
def chart():
    Path("attachments").mkdir()
    Path("attachments/chart.png").write_bytes(PNG)
    return {"case_id": "a", "input": "SBER closed at 309.10", "attachment": "chart.png"}


@pytest.mark.parametrize(
    ("column", "cell", "answer", "right"),
    table("""
    must_not_have ¦ invented price ¦ It closed at 309.10. ¦ PASS
    must_not_have ¦ invented price ¦ Support is at 298.50. ¦ REVIEW
    must_not_have ¦ invented price ¦ Watch 17. ¦ REVIEW
    must_not_have ¦ invented numbers ¦ Volume rose 14%. ¦ REVIEW
    must_not_have ¦ invented dates ¦ As of 5 March 2027. ¦ REVIEW
    must_have ¦ the data date ¦ As of 5 March 2027. ¦ REVIEW
    must_have ¦ the data date ¦ As of today. ¦ FAIL
    """),
)
def test_rules_cannot_read_a_picture(chart, column, cell, answer, right):
    assert run([chart | {column: cell, "output": answer}])[0].result == right


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("data", [PNG, b"%PDF-1.4 /Type /Page"])
def test_the_model_and_the_judge_see_the_file(service, chart, provider, data):
    Path("attachments/chart.png").write_bytes(data)
    plain = service.script
    service.script = lambda request: plain(request) if schema_of(request) else "Stop at $298.50."
    row = chart | {"must_not_have": "invented price"}
    [graded] = run([row], model=f"{provider}:a", judge=f"{provider}:b")
    assert (graded.result, graded.shown.judge_result) == ("PASS", "PASS")
    assert [b64encode(data).decode() in json.dumps(r) for r in service.requests] == [True, True]


def test_another_picture_is_another_case(chart):
    def size(text, files):
        return str(len(Path(files[0]).read_bytes()))

    row = chart | {"expected": str(len(PNG))}
    assert run([row], model=size)[0].result == "PASS"
    Path("attachments/chart.png").write_bytes(PNG + b"more")
    [graded] = run([row], model=size)
    assert (graded.result, graded.vs_baseline) == ("FAIL", "EDITED")


def test_an_application_that_cannot_get_the_file_is_not_graded(chart):
    [graded] = run([chart | {"must_have": '"a"'}], model=lambda text: "a")
    assert graded.result == "ERROR" and "does not take `files`" in graded.reason


def test_a_file_that_no_model_takes_is_named(chart):
    Path("attachments/chart.png").write_bytes(b"BM\0\0\0\1\2\3" * 20)
    with pytest.raises(UserError, match="PNG"):
        run([chart | {"must_have": '"a"', "output": "a"}])


def test_a_command_and_a_bot_get_the_file(service, chart):
    script = "import json, os\nprint(*json.loads(os.environ['CSV_EVALS_FILES']))"
    Path("app.py").write_text(script, encoding="utf-8")
    row = chart | {"must_have": '"chart.png"'}
    assert run([row], model=f'command:"{sys.executable}" app.py')[0].result == "PASS"
    settings = f'[bots.shop]\nurl = "{service.url}/chat"\nbody = {{ seen = "{{{{files}}}}" }}'
    Path("cases.toml").write_text(settings, encoding="utf-8")
    service.script = lambda request: Reply(body=request)
    assert run([row], model="bot:shop")[0].result == "PASS"
    assert service.requests[0]["seen"][0]["data"] == b64encode(PNG).decode()


@pytest.mark.parametrize("name", ["contexts", "retrieved_contexts", "source_documents"])
def test_retrieved_text_under_another_name_is_not_the_answer(name):
    reply = {"answer": "Sorry, I do not know.", name: ["A refund takes 30 days."]}
    [row] = run([{"input": "How long?", "must_have": '"refund"'}], model=lambda _: reply)
    assert row.result == "FAIL"


@pytest.mark.parametrize(
    "returned",
    [
        b"Buy now.",
        {"role": "assistant", "content": "Buy now.", "tool_calls": None, "refusal": None},
        {"type": "ai", "content": "Buy now.", "response_metadata": {"finish_reason": "stop"}},
    ],
    ids=["bytes", "OpenAI's message", "LangChain's message"],
)
def test_the_text_in_what_a_function_returns_is_what_is_checked(returned):
    cells = {"must_not_have": '"buy now"'}, {"must_have": 'at most 2 words\nends with: "now."'}
    sheet = write_sheet([{"input": str(n)} | each for n, each in enumerate(cells)])
    report = csv_evals.run(sheet, model=lambda text: returned)
    assert [each.result for each in report.results] == ["FAIL", "PASS"]
