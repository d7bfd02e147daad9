"""Keeping keys out of everything that is shown or stored."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from csv_evals.checks.patterns import lazy
from csv_evals.checks.sensitive import API_KEY, POSSIBLE_KEY, PRIVATE_KEY, find_sensitive

MASK = "[key]"
ANSWER_MASK = "[KEY_HIDDEN]"  # in the form of `sample`'s masks, which a ban on secrets finds
SHORTEST_KEY = 8  # a local server's key may be a plain word, such as "test"
SECRET_NAME = lazy(
    r"(?i)(^-*|api.?|access.?|secret.?|auth.?|private.?|subscription.?)key$"
    r"|(token|secret|password|passwd|authorization)$"
)
LETTER_AND_DIGIT = lazy(r"(?i)[a-z][_-]?\d|\d[_-]?[a-z]")
# A key that was seen in the settings may come back in any error, so it is masked from then on.
_seen: set[str] = set()


def remember_keys(values: Iterable[str]) -> None:
    for value in values:
        key = re.sub(r"(?i)^(bearer|basic|api-key|token) +", "", value.strip())
        if len(key) >= SHORTEST_KEY:
            _seen.add(key)


def mask_keys(text: str) -> str:
    """Mask the keys of the settings and the environment, and whatever else looks like one."""
    return _masked(text, _known_keys(), (API_KEY, PRIVATE_KEY, POSSIBLE_KEY), MASK)


def mask_answer(text: str) -> str:
    """An answer is graded, so only what is surely a key is masked: not the password "postgres"."""
    keys = (key for key in _known_keys() if key in _seen or LETTER_AND_DIGIT.search(key))
    return _masked(text, keys, (API_KEY, PRIVATE_KEY), ANSWER_MASK)


def _known_keys() -> set[str]:
    in_environment = (os.environ[name].strip() for name in filter(_names_a_key, os.environ))
    return _seen.union(key for key in in_environment if len(key) >= SHORTEST_KEY)


@cache
def _names_a_key(variable: str) -> bool:
    return variable.endswith("_KEY") or bool(SECRET_NAME.search(variable))


def _masked(text: str, keys: Iterable[str], kinds: Collection[str], mask: str) -> str:
    for key in sorted(keys, key=len, reverse=True):
        text = text.replace(key, mask)
    for found in reversed(find_sensitive(text, blocking_only=POSSIBLE_KEY not in kinds)):
        if found.kind in kinds and mask not in text[found.start : found.end + 1]:
            text = text[: found.start] + mask + text[found.end :]
    return text


def mask_params(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: mask_params(each, str(key)) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [mask_params(each, name) for each in value]
    if not isinstance(value, str):
        return value
    if SECRET_NAME.search(name):
        remember_keys([value])
        return MASK
    return mask_keys(value)


def mask_command(line: str, words: Sequence[str]) -> str:
    """Also the values of `--token VALUE`, `?key=VALUE`, `X-Api-Key: VALUE` and `-u NAME:VALUE`."""
    named = [(flag, value) for flag, value in pairwise(words) if flag.startswith("-")]
    for word in words:
        named += re.findall(r"^([\w-]+)[=:](.+)", word) + re.findall(r"[?&]([\w-]+)=([^&]+)", word)
    remember_keys(value for name, value in named if SECRET_NAME.search(name) and value[:2] != "--")
    logins = (value for flag, value in named if flag in ("-u", "--user", "--auth"))
    remember_keys(login.partition(":")[2] for login in logins)
    return mask_keys(line)
