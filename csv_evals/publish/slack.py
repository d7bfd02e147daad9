"""A run or a week, in words that people act on."""

import html
import os
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

import msgspec

from csv_evals.display import listed, shorten
from csv_evals.publish.service import Service, address, masked, setting
from csv_evals.records import Result
from csv_evals.reports import Report
from csv_evals.reports.figures import count, rate_of_counts
from csv_evals.store.runs import PastRun

API = "https://slack.com/api"
MOST_CASES = 5
LONGEST_MESSAGE = 2900  # characters
SHARES = {
    "pass_rate": "The pass rate",
    "core_pass_rate": "Core cases",
    "complex_case_score": "Complex cases",
}


def publish(report: Report, before: PastRun | None, past: Sequence[PastRun], title: str) -> str:
    """`before` is the run that movements are measured from; `past` is drawn."""
    webhook, token = address("SLACK_WEBHOOK_URL"), os.environ.get("SLACK_BOT_TOKEN", "").strip()
    secrets = (webhook, urlsplit(webhook).path.rpartition("/")[2], token)
    text = _escaped("\n".join([title, *_lines(report, before)]))
    message = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    if token and past:
        # The chart has more ways to fail, so it goes first: trying again repeats no message.
        _post_chart(
            Service("Slack", "Check SLACK_BOT_TOKEN and SLACK_CHANNEL_ID.", *secrets), token, past
        )
    Service("Slack", "Check SLACK_WEBHOOK_URL.", *secrets).call("POST", webhook, json=message)
    return "Posted to Slack, with a chart." if token and past else "Posted to Slack."


def _lines(report: Report, before: PastRun | None) -> list[str]:
    rate = report.pass_rate
    lines = [f"{report.verdict}: {rate.passed:,} of {count(rate.total, 'case')} pass."]
    lines += [f"Gate failed: {gate}" for gate in report.gates if gate.state == "failed"]
    lines += _movements(report, before) if before else []
    failing = [
        r for r in report.results if r.result is Result.FAIL and r.vs_baseline != "REGRESSED"
    ]
    broke = [(report.regressed, "broke")]
    if report.rivals:
        broke = [(results, f"broke in {name}") for name, results in report.regressions.items()]
    for results, what in (*broke, (failing, "failed")):
        if results:
            lines.append(f"{count(len(results), 'case')} {what}:")
            shown = results[:MOST_CASES]
            lines += [f"• {shorten(r.case.id)}: {shorten(masked(r.reason), 140)}" for r in shown]
    if report.fixed:
        lines.append(f"Fixed: {listed(shorten(each.case.id) for each in report.fixed)}.")
    if rate.undecided:
        lines.append(
            f"{count(rate.undecided, 'case')} could not be decided: see `csv-evals review`."
        )
    lines += [f"Verdicts may be unread: {why}" for why in report.run.unread]
    return lines + report.notices


def _movements(report: Report, before: PastRun) -> Iterator[str]:
    rates = report.pass_rate, rate_of_counts(before.summary.counts)
    # A move that the undecided cases could undo is not known to be one.
    undecided = max(rate.undecided / (rate.total or 1) for rate in rates)
    for metric, name in SHARES.items():
        now, then = report.metrics[metric], before.summary.metrics.get(metric)
        if now is None or then is None:
            continue
        points = round((now - then) * 100)
        if abs(points) > round(undecided * 100):
            moved = f"{'rose' if points > 0 else 'fell'} {count(abs(points), 'point')}"
            yield f"{name} {moved}, to {now:.0%}."
    now = report.metrics["user_feedback_score"]
    then = before.summary.metrics.get("user_feedback_score")
    if now is not None and then is not None and round(now - then, 1):
        yield f"Users' rating went from {then:.1f} to {now:.1f}."


def _escaped(text: str) -> str:
    """`<!channel>` and `<@U1>` ping people; the invisible space stops `@here` too."""
    return html.escape(text[:LONGEST_MESSAGE], quote=False).replace("@", "@\u200b")


def _post_chart(bot: Service, token: str, past: Sequence[PastRun]) -> None:
    from csv_evals.publish.chart import draw_trend

    channel, image = setting("SLACK_CHANNEL_ID"), draw_trend(past, SHARES)
    place = _ask(bot, token, "files.getUploadURLExternal", filename="trend.png", length=len(image))
    bot.call("POST", place["upload_url"], data=image)
    files = msgspec.json.encode([{"id": place["file_id"], "title": "Trend"}]).decode()
    _ask(bot, token, "files.completeUploadExternal", files=files, channel_id=channel)


def _ask(bot: Service, token: str, method: str, **form: object) -> dict[str, str]:
    headers = {"Authorization": f"Bearer {token}"}
    reply = bot.call("POST", f"{API}/{method}", data=form, headers=headers)
    if not bot.fields(reply, "ok")[0]:  # refusals come as 200
        raise bot.failure(f"refused the chart: {reply.json().get('error')}.")
    return dict(reply.json())
