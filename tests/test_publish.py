"""Slack and Jira are loopback stand-ins. ClickHouse is the real engine behind a loopback port."""

import io
import json
import re
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from PIL import Image
from support import cli, edit_sheet, require, write_sheet
from workflows import publish

import csv_evals

NASTY = "<!channel> @here [~admin] '); DROP TABLE x; --"


@pytest.fixture
def web():
    """Set `answer` to a function of the call that returns a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            url, body = (
                urlsplit(self.path),
                self.rfile.read(int(self.headers["content-length"] or 0)),
            )
            call = SimpleNamespace(
                method=self.command, path=url.path, body=body, headers=self.headers
            )
            call.query = dict(parse_qsl(url.query))
            server.calls.append(call)
            status, reply = server.answer(call)
            self.send_response(status)
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answer = [], lambda call: (200, "ok")
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run_with(*failing, gate="core_pass_rate >= 1"):
    rows = [
        {"case_id": name, "input": name, "must_have": '"ok"', "layer": layer, "feedback": "4"}
        for name, layer in ((NASTY, "core"), ("b", "core"), ("c", "dynamic"), ("d", "dynamic"))
    ]
    return csv_evals.run(
        write_sheet(rows), model=lambda text: "no" if text in failing else "ok", gates=gate
    )


@pytest.fixture
def slack(web, monkeypatch):
    monkeypatch.setenv("SLACK_WEBHOOK_URL", f"{web.url}/services/T0/B0/hook-secret")
    return web


def test_slack_says_what_moved_and_pings_nobody(slack):
    run_with("c")
    run_with(NASTY, "b")
    assert not slack.calls
    cli("publish", "slack", expect=0)
    text = json.loads(slack.calls[0].body)["text"]
    assert "The pass rate fell 25 points, to 50%." in text
    assert "Core cases fell 100 points" in text
    assert "2 cases broke:" in text
    assert "Fixed: c." in text
    assert not re.search(r"[<>]|@here", text)


def test_slack_reports_no_move_that_undecided_cases_could_undo(slack):
    row = {"input": "q", "output": "ok", "must_have": '"ok"'}
    csv_evals.run(write_sheet([row]))
    csv_evals.run(write_sheet([row | {"judge": "Is calm"}]), judge="chat")
    publish("slack")
    text = json.loads(slack.calls[0].body)["text"]
    assert "1 case could not be decided" in text and "fell" not in text


def test_the_week_is_measured_from_the_last_run_before_it(slack):
    run_with("c", "d")
    old = run_with("c").run.id
    with sqlite3.connect(".csv-evals/store.sqlite") as store:
        aged = "CAST(json_set(CAST(run AS TEXT), '$.started', '2020-01-01T00:00:00Z') AS BLOB)"
        store.execute(f"UPDATE runs SET run = {aged} WHERE id <= ?", (old,))
    run_with()
    run_with()
    publish("slack", weekly=True)
    text = json.loads(slack.calls[0].body)["text"]
    assert "2 runs" in text
    assert "The pass rate rose 25 points" in text
    assert "Fixed: c." in text


@pytest.mark.parametrize("accepted", [True, False])
def test_a_bot_token_attaches_a_chart(slack, monkeypatch, accepted):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "bot-secret")
    monkeypatch.setenv("SLACK_CHANNEL_ID", "C1")
    send = requests.Session.request

    def to_loopback(session, method, url, **options):
        return send(session, method, url.replace("https://slack.com", slack.url), **options)

    monkeypatch.setattr(requests.Session, "request", to_loopback)
    reply = {"ok": accepted, "upload_url": f"{slack.url}/up", "file_id": "F1", "error": "no_auth"}
    slack.answer = lambda call: (200, reply)
    run_with()
    run_with("b")
    if not accepted:
        with pytest.raises(csv_evals.UserError, match="no_auth"):
            publish("slack")
        assert len(slack.calls) == 1
        return
    publish("slack")
    asked, upload, shared, _ = slack.calls
    assert dict(parse_qsl(asked.body.decode()))["length"] == str(len(upload.body))
    assert Image.open(io.BytesIO(upload.body)).size == (800, 400)
    assert "authorization" not in upload.headers
    assert dict(parse_qsl(shared.body.decode()))["channel_id"] == "C1"


@pytest.mark.parametrize("service", ["slack", "jira", "clickhouse"])
@pytest.mark.parametrize("reachable", [True, False])
def test_a_failure_is_clear_and_keeps_its_secret(jira, monkeypatch, service, reachable):
    monkeypatch.setenv("SLACK_WEBHOOK_URL", f"{jira.url}/services/the-secret")
    monkeypatch.setenv("CLICKHOUSE_URL", jira.url.replace("//", "//me:the-secret@"))
    jira.answer = lambda call: (403, "refused the-secret") if reachable else 1 / 0
    jira.handle_error = lambda *_: None
    run_with("b")
    before = Path("cases.results.csv").read_bytes()
    done = cli("publish", service, expect=2)
    assert ("403" if reachable else "could not be reached") in done.text
    assert "the-secret" not in done.text
    assert Path("cases.results.csv").read_bytes() == before


@pytest.fixture
def jira(web, monkeypatch):
    values = {"URL": web.url, "EMAIL": "qa@example.com", "API_TOKEN": "the-secret", "PROJECT": "QA"}
    for name, value in values.items():
        monkeypatch.setenv(f"JIRA_{name}", value)
    web.issues, web.searchable = {}, False

    def answer(call):
        path = call.path.removeprefix("/rest/api/3/").split("/")
        if path == ["search", "jql"]:
            found = [
                {"key": key}
                for key, issue in web.issues.items()
                if web.searchable and issue["state"] != "done"
                if f'"{issue["labels"][1]}"' in call.query["jql"]
            ]
            return 200, {"issues": found}
        if path == ["issue"]:
            key = f"QA-{len(web.issues) + 1}"
            web.issues[key] = json.loads(call.body)["fields"] | {"state": "new", "comments": 0}
            return 201, {"key": key}
        if path[-1] == "comment":
            web.issues[path[1]]["comments"] += 1
            return 201, {}
        return 200, {
            "fields": {"status": {"statusCategory": {"key": web.issues[path[1]]["state"]}}}
        }

    web.answer = answer
    return web


def test_jira_gets_one_open_issue_for_a_failing_core(jira):
    run_with("c", gate=["core_pass_rate >= 1", "pass_rate >= 1"])
    assert "left alone" in publish("jira")
    run_with(NASTY)
    assert publish("jira") == "Opened QA-1."
    assert NASTY in json.dumps(jira.issues["QA-1"]["description"])
    assert "already" in publish("jira")
    run_with("b")
    assert publish("jira") == "Commented on QA-1."
    jira.issues["QA-1"]["state"] = "done"
    run_with("b")
    assert publish("jira") == "Opened QA-2."
    assert [issue["comments"] for issue in jira.issues.values()] == [1, 0]


def test_another_machine_finds_the_open_issue(jira, monkeypatch):
    run_with("b")
    publish("jira")
    Path("other").mkdir()
    monkeypatch.chdir("other")
    jira.searchable = True
    run_with("b")
    assert publish("jira") == "Commented on QA-1."


@pytest.fixture
def engine(web, monkeypatch, folder):
    require(find_spec("chdb"), "the chdb package")
    from chdb.session import Session

    session = Session(str(folder / "engine"))
    session.query("CREATE DATABASE evals")

    def answer(call):
        values = {k.removeprefix("param_"): v for k, v in call.query.items() if "param_" in k}
        try:
            session.query(f"USE {call.query['database']}")
            sql = f"{call.query['query']}\n{call.body.decode()}"
            return 200, session.query(sql, "TSV", params=values).data()
        except RuntimeError as error:
            return 200, str(error)

    web.answer = answer
    monkeypatch.setenv("CLICKHOUSE_URL", f"{web.url}/evals")
    yield lambda sql: json.loads(session.query(sql, "JSONCompact").data())["data"]
    session.close()


def test_publishing_twice_adds_nothing(engine, monkeypatch, web):
    run_with(NASTY)
    for _ in range(2):
        cli("publish", "clickhouse", expect=0)
    assert engine("SELECT cases, pass_rate, complex_case_score FROM csv_evals_runs") == [
        [4, 0.75, None]
    ]
    rows = engine("SELECT case_id, result, failed_criteria FROM csv_evals_results ORDER BY case_id")
    assert rows == [[NASTY, "FAIL", ['"ok"']], *([name, "PASS", []] for name in "bcd")]
    monkeypatch.setenv("CLICKHOUSE_URL", f"{web.url}/absent")
    assert "absent" in cli("publish", "clickhouse", expect=2).text


def test_a_later_verdict_replaces_what_was_published_and_its_note_is_masked(engine):
    run_with("c")
    publish("clickhouse")
    edit_sheet("cases.results.csv", "b", human_verdict="fail", human_note="told ann@example.com")
    assert publish("clickhouse").startswith("Wrote") and "already" in publish("clickhouse")
    assert engine("SELECT pass_rate FROM csv_evals_runs FINAL") == [[0.5]]
    [[reason]] = engine("SELECT reason FROM csv_evals_results FINAL WHERE case_id = 'b'")
    assert "told [EMAIL_A]" in reason


def test_a_criterion_that_holds_a_rows_data_is_masked(engine):
    row = {"input": "q", "email": "ann@example.com", "output": "No.", "must_have": '"{{email}}"'}
    csv_evals.run(
        write_sheet([row, {"input": "r", "output": "No.", "must_have": "bo@example.com"}])
    )
    publish("clickhouse")
    sent = engine("SELECT failed_criteria, reason FROM csv_evals_results")
    assert "[EMAIL_A]" in str(sent) and "@example.com" not in str(sent)


@pytest.mark.parametrize("password", ["top[secret", "top#secret", "top/secret"])
def test_a_password_that_breaks_the_address_is_explained_and_not_shown(monkeypatch, password):
    monkeypatch.setenv("CLICKHOUSE_URL", f"http://me:{password}@127.0.0.1:1/db")
    run_with()
    said = cli("publish", "clickhouse", expect=2).text
    assert "%23" in said and "secret" not in said


def test_every_panel_of_the_dashboard_finds_published_data(engine, service):
    for answer in ("ok", "no"):
        row = {"case_id": "a", "input": "q", "must_have": '"ok"', "judge": "Calm"}
        write_sheet([row | {"layer": "core", "tags": "complex", "feedback": "4"}])
        Path("cases.prompt.md").write_text(f"{{{{input}}}} [[{answer}]]", encoding="utf-8")
        csv_evals.run("cases.csv", model="gpt-6-luna", judge="claude-haiku-5-5")
        publish("clickhouse")
    cli("init", "grafana", expect=0)
    dashboard = json.loads(Path("grafana/dashboards/csv-evals.json").read_bytes())
    source = Path("grafana/provisioning/datasources/csv-evals.yaml").read_text(encoding="utf-8")
    chosen = {}

    def ask(sql):
        sql = re.sub(r"\$\{(\w+):sqlstring\}", lambda name: f"'{chosen[name[1]]}'", sql)
        return engine(re.sub(r"\$__timeFilter\((\w+)\)", r"\1 > now() - 3600", sql))

    for variable in dashboard["templating"]["list"]:
        chosen[variable["name"]] = ask(variable["query"])[0][0]
    found = {panel["title"]: ask(panel["targets"][0]["rawSql"]) for panel in dashboard["panels"]}
    assert all(f"uid: {panel['datasource']['uid']}" in source for panel in dashboard["panels"])
    assert all(any(None not in row for row in rows) for rows in found.values()), found
    assert found["Regressed cases"][0][1] == "a"
    assert found["Failures by criterion"][0][0] == '"ok"'
    assert sorted(row[1] for row in found["Pass rate"]) == [0, 1]
