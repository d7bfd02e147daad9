"""Calls to the Sheets API: paced, timed out, retried, and their failures put in plain words."""

import random
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic, sleep
from typing import Any, TypeVar

import msgspec
import requests
from google.auth.exceptions import GoogleAuthError, TransportError
from gspread.exceptions import APIError
from gspread.urls import SPREADSHEET_BATCH_UPDATE_URL, SPREADSHEET_VALUES_BATCH_UPDATE_URL

from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.google.link import Link
from csv_evals.sheets.google.signin import Account
from csv_evals.sheets.google.tabs import TAB_FIELDS, GoogleTab, Json
from csv_evals.sheets.table import Grid

T = TypeVar("T")
TIMEOUT = (10, 120)  # seconds to connect, and of silence
CALLS_A_MINUTE = 50  # of Google's 60 reads and 60 writes; the rest is for a second command
BUSY_TRIES = 7  # their waits outlast the minute that a quota is counted over
OFFLINE_TRIES = 4
LAYOUT_SECONDS = 60
STALE = (
    "Unable to parse range|exceeds grid limits|No grid with id|the grid size|already exists"
    "|developer metadata"
)


class TransientError(UserError):
    """A failure that may be gone at the next try."""

    tries = BUSY_TRIES


class OfflineError(TransientError):
    tries = OFFLINE_TRIES


class StaleLayoutError(TransientError):
    """A tab was renamed, resized or deleted since we last looked."""

    tries = 3


class RefusedError(UserError):
    """Google would not do what was asked, for a reason that we have no advice on."""


def retrying(action: Callable[[], T], most_tries: int = BUSY_TRIES) -> T:
    """An action that writes must hold its own read too: rows may move while we wait."""
    tried = 0
    while True:
        try:
            return action()
        except TransientError as failure:
            tried += 1
            if tried >= min(failure.tries, most_tries):
                raise
            sleep(2 ** (tried - 1) * random.uniform(1, 1.25))


def offline(link: Link) -> OfflineError:
    return OfflineError(
        tr("Google could not be reached."), tr("Check the network and try again."), str(link)
    )


def check_status(link: Link, status: int) -> None:
    """Raise for the statuses that mean the same from the API and from an export."""
    if status in (408, 429) or status >= 500:
        what = tr("Google is failing ({status}).", status=status)
        if status == 429:
            what = tr("Google's quota of requests is used up (429).")
        raise TransientError(what, tr("Try again in a few minutes."), str(link))
    if status in (404, 410):
        fix = tr("Copy its whole address from the browser, and check that it was not deleted.")
        raise UserError(tr("there is no such spreadsheet."), fix, str(link))


class Spreadsheet:
    """Each method is one try; wrap the work in `retrying`."""

    def __init__(self, link: Link, account: Account) -> None:
        self.link, self.account, self.title = link, account, ""
        self._http = account.http
        self._http.set_timeout(TIMEOUT)
        self._tabs: list[GoogleTab] = []
        self._tabs_expire = 0.0
        self._sent = {kind: deque[float](maxlen=CALLS_A_MINUTE) for kind in ("read", "write")}
        self._lock = threading.Lock()  # `watch` reports progress while results are written

    def tabs(self) -> list[GoogleTab]:
        if monotonic() >= self._tabs_expire:
            reply = self.describe(f"properties.title,sheets({TAB_FIELDS})")
            self.title = reply["properties"]["title"]
            self._tabs = [GoogleTab(each) for each in reply["sheets"]]
            self._tabs_expire = monotonic() + LAYOUT_SECONDS
        return self._tabs

    def tab_named(self, name: str) -> GoogleTab | None:
        """`prompt` also finds `Prompt` and `Промпт`."""
        return next((tab for tab in self.tabs() if tab.service == name), None)

    def describe(self, fields: str, cells: str | None = None) -> Json:
        with self._calling("read"):
            params: Any = {"fields": fields, "ranges": cells}
            return dict(self._http.fetch_sheet_metadata(self.link.key, params))

    def read(self, ranges: Sequence[str], render: str = "FORMATTED_VALUE") -> list[Grid]:
        if not ranges:
            return []
        with self._calling("read"):
            params: Any = {"valueRenderOption": render}
            reply = self._http.values_batch_get(self.link.key, list(ranges), params)
        return [each.get("values", []) for each in reply["valueRanges"]]

    def write(self, blocks: Sequence[Json]) -> None:
        self._post(SPREADSHEET_VALUES_BATCH_UPDATE_URL, {"valueInputOption": "RAW", "data": blocks})

    def change(self, changes: Sequence[Json]) -> None:
        """All of them are made, or none."""
        self._post(SPREADSHEET_BATCH_UPDATE_URL, {"requests": changes})

    def _post(self, url: str, body: Json) -> None:
        # gspread's own encoding takes six bytes for each Russian letter.
        data, kind = msgspec.json.encode(body), {"Content-Type": "application/json; charset=utf-8"}
        with self._calling("write"):
            self._http.request("post", url % self.link.key, data=data, headers=kind)

    def forget_tabs(self) -> None:
        self._tabs_expire = 0.0

    def wait_for_quota(self, kind: str) -> None:
        """For a write, call it before the read that comes first, so that the read stays fresh."""
        sent = self._sent[kind]
        if len(sent) == CALLS_A_MINUTE and (wait := sent[0] + 60 - monotonic()) > 0:
            sleep(wait)

    @contextmanager
    def _calling(self, kind: str) -> Iterator[None]:
        if kind == "read":
            self.wait_for_quota(kind)
        with self._lock:
            self._sent[kind].append(monotonic())
            try:
                yield
            except (APIError, GoogleAuthError, requests.RequestException) as error:
                self.forget_tabs()
                raise self._explain(error, kind) from None

    def _explain(self, error: Exception, kind: str) -> UserError:
        link, who = self.link, self.account.name
        rejected = UserError(
            tr("Google did not accept the sign-in."), self.account.renewal, str(link)
        )
        if not isinstance(error, APIError):
            refused = isinstance(error, GoogleAuthError) and not error.retryable
            return rejected if refused and not isinstance(error, TransportError) else offline(link)
        status, details = error.response.status_code, str(error.error)
        check_status(link, status)
        if status == 401 or "authentication scopes" in details:
            return rejected
        if re.search(STALE, details, re.IGNORECASE):
            return StaleLayoutError(tr("its tabs keep changing."), tr("Try again."), str(link))
        if re.search(r"SERVICE_DISABLED|has not been used in project", details):
            project = re.search(r"\?project=[\w-]+", details)
            page = "https://console.cloud.google.com/apis/library/sheets.googleapis.com"
            page += project[0] if project else ""
            what = tr("the Google Sheets API is not enabled for your Cloud project.")
            fix = tr("Press Enable at {page} and wait a minute.", page=page)
        elif "protected" in details:
            what = tr("a protected range is in the way.")
            fix = tr("In Data → Protect sheets and ranges, let {who} edit it.", who=who)
        elif status == 403 and kind == "read":
            what = tr("is not shared with {who}.", who=who)
            fix = tr("Press Share, and add {who} as an Editor.", who=who)
        elif status == 403:
            what = tr("is read-only for {who}.", who=who)
            fix = tr(
                "Press Share, and make {who} an Editor. Or send results to a file with --out.",
                who=who,
            )
        elif "FAILED_PRECONDITION" in details:
            what = tr("is an Excel file in Drive, not a Google Sheet.")
            fix = tr("Choose File → Save as Google Sheets, and use the new sheet's address.")
        else:
            reason = shorten(str(error.error.get("message")), 300)
            what = tr("Google refused a request ({status}): {reason}", status=status, reason=reason)
            return RefusedError(what, "", str(link))
        return UserError(what, fix, str(link))
