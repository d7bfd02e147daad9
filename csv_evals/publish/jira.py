"""One open Jira issue for a suite whose core gate fails."""

import os
from typing import Any

from csv_evals.display import shorten
from csv_evals.history.gates import parse_gate
from csv_evals.publish.service import Service, address, masked, setting
from csv_evals.records import Result, fingerprint
from csv_evals.reports import Report
from csv_evals.reports.figures import count
from csv_evals.store import Store
from csv_evals.store.jira import last_issue, save_issue

MOST_CASES = 50


def publish(report: Report, store: Store) -> str:
    api, project = f"{address('JIRA_URL').rstrip('/')}/rest/api/3", setting("JIRA_PROJECT")
    email, token = setting("JIRA_EMAIL"), setting("JIRA_API_TOKEN")
    run = report.run
    core = [r for r in report.results if r.case.layer == "core" and r.result is not Result.PASS]
    # With no gate on the core alone, any gate that a failing core case is under counts.
    gates = [gate for gate in report.gates if parse_gate(gate.gate).metric == "core_pass_rate"]
    if not gates and any(each.result is Result.FAIL for each in core):
        gates = list(report.gates)
    failed = [gate for gate in gates if gate.state == "failed" and gate.value is not None]
    if not failed:
        return "No core gate failed, so Jira was left alone."

    remembered, reported = last_issue(store, f"{api} {project}", run.suite)
    if reported == run.id:
        return f"Run {run.id} is already in {remembered}."
    service = Service("Jira", "Check JIRA_URL, JIRA_EMAIL, JIRA_API_TOKEN and JIRA_PROJECT.", token)
    service.session.auth = (email, token)
    shown = core[:MOST_CASES]
    lines = [
        f"Run {run.id} of {run.suite}, with {run.model} and prompt {run.prompt.version}.",
        *(f"Gate failed: {gate}" for gate in failed),
        *(f"{r.vs_baseline} {r.result} {r.case.id}: {masked(r.reason)}".strip() for r in shown),
        *([f"…and {count(len(core) - MOST_CASES, 'more case')}."] if core[MOST_CASES:] else []),
    ]
    label = f"csv-evals-{fingerprint(run.suite)}"
    if issue := _open_issue(service, api, project, remembered, label):
        service.call("POST", f"{api}/issue/{issue}/comment", json={"body": _document(lines)})
        done = f"Commented on {issue}."
    else:
        fields = {
            "project": {"key": project},
            "issuetype": {"name": os.environ.get("JIRA_ISSUE_TYPE") or "Task"},
            "summary": shorten(f"Core cases fail in {run.suite}", 255),
            "description": _document(lines),
            "labels": ["csv-evals", label],
        }
        created = service.call("POST", f"{api}/issue", json={"fields": fields})
        (issue,) = service.fields(created, "key")
        done = f"Opened {issue}."
    save_issue(store, f"{api} {project}", run.suite, issue, run.id)
    return done


def _open_issue(service: Service, api: str, project: str, remembered: str, label: str) -> str:
    if remembered:
        reply = service.call("GET", f"{api}/issue/{remembered}", 404, params={"fields": "status"})
        status = service.fields(reply, "fields")[0]["status"] if reply.ok else None
        if status and status["statusCategory"]["key"] != "done":
            return remembered
    # Another machine may have opened one.
    jql = f'project = "{project}" AND labels = "{label}" AND statusCategory != Done'
    reply = service.call("GET", f"{api}/search/jql", params={"jql": jql, "fields": "key"})
    keys = (issue["key"] for issue in service.fields(reply, "issues")[0])
    return next((key for key in keys if key != remembered), "")


def _document(lines: list[str]) -> dict[str, Any]:
    """In Jira's document format, text is never read as markup or a mention."""
    texts = ({"type": "text", "text": shorten(line, 400)} for line in lines)
    return {
        "type": "doc",
        "version": 1,
        "content": [{"type": "paragraph", "content": [t]} for t in texts],
    }
