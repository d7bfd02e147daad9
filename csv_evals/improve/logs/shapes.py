"""Telling messages and their wrappers from an application's own JSON."""

import re
from typing import Any

from csv_evals.improve.logs.tally import NotUnderstood, Reason
from csv_evals.improve.logs.values import Entry, unpacked
from csv_evals.suite.messages import ROLE_KEYS, ROLES, Part, block_kind, role_of

Messages = list[list[Part]]
# JSON with such a key wraps messages, and is never a question or an answer itself.
WRAPPER = re.compile(
    r"""["'](?:lc|generations|tool_calls|messages|kwargs|finish_reason)\\*["']:"""
    r"""|["']role\\*["']: ?\\*["'](?:user|assistant|system)\\*["']"""
)
START_OF_MESSAGES = re.compile(
    r"""["\s]*(?:\[[\[\s]*\{\s*\\*["'](?:role|content|from|lc)"""
    r"""|\{\s*\\*["'](?:role|messages|generations))\\*["']\s*:"""
)
# The sides of an exchange that is logged as one object, such as {"human": …, "assistant": …}.
SIDES = ROLES | dict.fromkeys(("input", "question", "query", "prompt"), "user")
SIDES |= dict.fromkeys(("output", "answer", "response"), "assistant")


def has_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(role_of, value))


def are_blocks(value: Any, was_text: bool = False) -> bool:
    """Whether it is a list of content blocks, such as {"type": "text", "text": "Hi"}.

    Gemini's have no type. JSON that was logged as text needs one, or it is the application's.
    """
    if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        return False
    if any("role" in each or (was_text and "type" not in each) for each in value):
        return False
    return any(block_kind(block) != "unknown" for block in value)


def as_content(logged: Any, needs_types: bool = True) -> Any:
    """A message's content blocks, if they were logged as text; or else the value."""
    blocks = unpacked(logged)
    if not are_blocks(blocks, was_text=needs_types and blocks is not logged):
        return logged
    # A block that is only a type, such as "step-start", marks a place and says nothing.
    return [block for block in blocks if block.keys() != {"type"}]


def as_messages(value: Any) -> Any:
    """A list of messages, if the value holds them by column or by exchange; or else the value."""
    if isinstance(value, dict) and not value.keys().isdisjoint(ROLE_KEYS):
        if all(isinstance(column, list) for column in value.values()):
            return [
                dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=False)
            ]
    elif isinstance(value, list) and value and all(map(_is_exchange, value)):
        turns = ((SIDES[key], text) for each in value for key, text in _sides(each))
        return [{"role": role, "content": text} for role, text in turns]
    return value


def _sides(exchange: Entry) -> list[tuple[str, Any]]:
    order = ["system", "user", "tool", "assistant"]
    said = ((key, text) for key, text in exchange.items() if key in SIDES and isinstance(text, str))
    return sorted(said, key=lambda side: order.index(SIDES[side[0]]))


def _is_exchange(item: Any) -> bool:
    if not isinstance(item, dict) or "role" in item or role_of(item):
        return False
    return {"user", "assistant"} <= {SIDES[key] for key, _ in _sides(item)}


def single_text_field(fields: Entry, names: list[str], words: re.Pattern[str]) -> str | None:
    """The name of a function's only argument or result, or of the only one matching `words`."""
    fitting = names if len(names) == 1 else list(filter(words.fullmatch, names))
    return fitting[0] if len(fitting) == 1 and isinstance(fields[fitting[0]], str) else None


def refuse_cut_json(text: str) -> str:
    """Return the text, unless it looks like the JSON of messages that a logger cut short."""
    if text[:1] in '[{"' and (START_OF_MESSAGES.match(text) or WRAPPER.search(text)):
        raise NotUnderstood(Reason.CUT_JSON)
    return text
