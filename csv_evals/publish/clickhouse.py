"""Runs and their cases as rows, for dashboards. Inputs and answers are not sent."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from zlib import crc32

import msgspec

from csv_evals.publish.service import Service, address, masked
from csv_evals.records import Result
from csv_evals.reports import Report

METRICS = (
    "pass_rate",
    "core_pass_rate",
    "complex_case_score",
    "regression_count",
    "user_feedback_score",
)


def publish(report: Report) -> str:
    url = urlsplit(address("CLICKHOUSE_URL"))
    options = dict(parse_qsl(url.query))
    if database := url.path.strip("/"):
        options["database"] = database
    password = url.password or options.get("password", "")
    service = Service("ClickHouse", "Check CLICKHOUSE_URL.", password, unquote(password))

    def query(sql: str, rows: Iterable[dict[str, Any]] = (), **values: str) -> str:
        params = options | {"query": sql, "wait_end_of_query": "1"} | values
        body = msgspec.json.Encoder().encode_lines(rows)
        reply = service.call("POST", f"{url.scheme}://{url.netloc}/", params=params, data=body)
        # An error can follow a 200. Our statements give nothing back but a count.
        if reply.text.strip() and not reply.text.strip().isdecimal():
            raise service.failure(f"answered: {reply.text}")
        return reply.text.strip()

    run = report.run
    for statement in Path(__file__).with_suffix(".sql").read_text(encoding="utf-8").split(";"):
        query(statement.strip())
    # A verdict given since the run was last sent changes it, and its rows then replace the old.
    same_results = (
        "SELECT sum(CRC32(concat(case_id, result))) = {sum:UInt64} FROM csv_evals_results FINAL"
        " WHERE run_id = {id:String}"
    )
    same_run = (
        "SELECT count() FROM csv_evals_runs FINAL WHERE run_id = {id:String}"
        " AND abs(ifNull(pass_rate, 0) - {rate:Float64}) < 1e-9"
    )
    checksum = sum(crc32(f"{each.case.id}{each.result}".encode()) for each in report.results)
    known = {"param_id": run.id, "param_sum": str(checksum)}
    known["param_rate"] = str(report.metrics["pass_rate"] or 0)
    if all(query(sql, (), **known) != "0" for sql in (same_run, same_results)):
        return f"Run {run.id} is already in ClickHouse."
    shared = {"run_id": run.id, "started": f"{run.started:%Y-%m-%d %H:%M:%S}", "suite": run.suite}
    # The run's row goes last: it says that the cases are all there.
    query("INSERT INTO csv_evals_results FORMAT JSONEachRow", (shared | r for r in _cases(report)))
    query("INSERT INTO csv_evals_runs FORMAT JSONEachRow", [shared | _run(report)])
    return f"Wrote run {run.id} to ClickHouse."


def _run(report: Report) -> dict[str, Any]:
    run = report.run
    return {name: report.metrics[name] for name in METRICS} | {
        "stage": run.stage,
        "shard": run.shard,
        "model": run.model,
        "judge": run.judge,
        "prompt_version": run.prompt.version,
        "passed": report.passed,
        "cases": len(report.results),
        "cost_usd": report.cost_usd,
    }


def _cases(report: Report) -> Iterable[dict[str, Any]]:
    for result in report.results:
        answer = result.shown.answer
        failed = (each.criterion for each in result.shown.outcomes if each.result is Result.FAIL)
        yield {
            "case_id": result.case.id,
            "layer": result.case.layer,
            "tags": result.case.tags,
            "result": result.result,
            "reason": masked(result.reason),
            "vs_baseline": result.vs_baseline,
            "failed_criteria": list(dict.fromkeys(map(masked, failed))),
            "judge_score": result.shown.judge_score,
            "latency_seconds": (answer.latency or None) if answer else None,
        }
