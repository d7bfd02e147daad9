"""Calls to a team's service, whose address may itself be a secret."""

import os
from functools import lru_cache
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.improve.masks import Masks
from csv_evals.llm.providers import is_web_address

TIMEOUT = 30


def setting(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise UserError(f"{name} is not set.", "Set it in the environment or in a file named .env.")


def address(name: str) -> str:
    if is_web_address(url := setting(name)):
        return url
    fix = "Start it with https://. In a password, write # / ? [ ] as %23 %2F %3F %5B %5D."
    raise UserError(f"{name} is not a web address.", fix)


@lru_cache(maxsize=1000)  # most cases share their reason
def masked(text: str) -> str:
    """A reason may quote the answer, and a criterion the row's own data."""
    return Masks().hide(text)


class Service:
    def __init__(self, name: str, fix: str, *secrets: str) -> None:
        self.name, self.fix, self.secrets = name, fix, [each for each in secrets if each]
        self.session = requests.Session()
        # Only a 429 is known to have changed nothing, so only that is sent again.
        retry = Retry(3, connect=0, read=0, other=0, status_forcelist=[429], allowed_methods=None)
        retry = retry.new(backoff_factor=1, raise_on_status=False)
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retry))

    def call(self, method: str, url: str, allow: int = 200, **request: Any) -> requests.Response:
        try:
            reply = self.session.request(
                method, url, timeout=TIMEOUT, allow_redirects=False, **request
            )
        except (requests.RequestException, ValueError) as error:
            # The error's own text holds the address.
            raise self.failure(f"could not be reached ({type(error).__name__})") from None
        if reply.status_code >= 300 and reply.status_code != allow:
            raise self.failure(f"answered {reply.status_code}: {reply.text}")
        return reply

    def fields(self, reply: requests.Response, *names: str) -> list[Any]:
        try:
            return [reply.json()[name] for name in names]
        except (ValueError, LookupError, TypeError):
            raise self.failure(f"gave an unexpected answer: {reply.text}") from None

    def failure(self, what: str) -> UserError:
        for secret in self.secrets:
            what = what.replace(secret, "…")
        return UserError(f"{self.name} {shorten(what, 400)}", f"{self.fix} Then publish again.")
