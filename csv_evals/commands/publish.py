from typing import Annotated, Literal

from typer import Argument

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.display import plain


def command(
    service: Annotated[
        Literal["slack", "jira", "clickhouse"],
        Argument(metavar="SERVICE", help="slack, jira or clickhouse."),
    ],
    run: o.RunName = None,
    weekly: Annotated[
        bool, option("--weekly", help="Post the week to Slack, not one run.")
    ] = False,
) -> None:
    """Send a run to Slack, Jira or ClickHouse.

    The address is SLACK_WEBHOOK_URL, JIRA_URL or CLICKHOUSE_URL, in a file named .env.
    """
    from csv_evals.publish.send import publish

    print(plain(publish(service, run, weekly)))
