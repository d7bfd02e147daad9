"""The messages in a logged response, whatever they are wrapped in."""

import re
from typing import Any

from csv_evals.improve.logs.shapes import (
    WRAPPER,
    Messages,
    are_blocks,
    has_messages,
    refuse_cut_json,
    single_text_field,
)
from csv_evals.improve.logs.tally import NotUnderstood, Reason
from csv_evals.improve.logs.values import PYTHON_LITERAL, Entry, as_text, unpacked
from csv_evals.suite.messages import Part, first_of, parse_content, parse_messages, role_of

# Where a provider's response has the answer, and the keys that show it to be a response.
CHOICE_KEYS = ("choices", "candidates", "generations", "alternatives")
LIST_KEYS = (*CHOICE_KEYS, "messages")
TEXT_KEYS = ("output", "output_text", "content", "text", "completion", "response", "result")
RESPONSE_KEYS = ("body", *LIST_KEYS, "message", *TEXT_KEYS)
ENDINGS = {"finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"}
RESPONSE_SIGNS = ENDINGS | {"usage", "model", "object", "status_code", "output_text", "refusal"}
RESPONSE_SIGNS |= {"tool_calls", "generation_info"}
# Where the value that a traced function returned has it.
RETURNED_KEYS = ("answer", "final_answer", "reply", "generation", "return_values", *RESPONSE_KEYS)
ANSWER_WORDS = re.compile(r"(?i)(?!error|expected|ref|correct|gold).*(?:answer|response|reply)")
CUT_OFF = re.compile(
    r'(?i)"(?:(?:finish|stop|done)_?reasons?|reason|status)": \W*(?:length|max_tokens'
    r"|max_output_tokens|model_length|model_context_window_exceeded|content.filter|incomplete"
    r"|alternative_status_truncated_final)\b"
)


def read_reply(logged: Any, wrapped: bool, may_be_data: bool = True) -> Messages:
    """`wrapped` if a tracing tool may have put the answer inside JSON of its own.

    `may_be_data` if an object of no known shape may be the answer itself.
    """
    value = unpacked(logged)
    if isinstance(value, str):
        return [] if wrapped and value == "null" else [[Part("assistant", refuse_cut_json(value))]]
    if value is None or (value in ([], {}) and (wrapped or value is logged)):
        return []
    messages = None
    if isinstance(value, list) and value:
        messages = _from_list(value, wrapped, was_text=value is not logged)
    elif isinstance(value, dict):
        messages = _from_object(value, wrapped, was_text=value is not logged)
    if messages is not None:
        return messages
    text = as_text(logged)
    is_envelope = _is_nested(value) and not _is_as_written(logged)
    if is_envelope or WRAPPER.search(text) or (isinstance(value, dict) and not may_be_data):
        raise NotUnderstood(Reason.UNKNOWN_OUTPUT, value if isinstance(value, dict) else ())
    return [[Part("assistant", text)]]


def read_answer(logged: Any) -> Messages:
    """Of a field that is known to hold the answer, so JSON of no known shape is taken whole."""
    try:
        return read_reply(logged, wrapped=False)
    except NotUnderstood as problem:
        if problem.reason != Reason.UNKNOWN_OUTPUT or WRAPPER.search(as_text(logged)):
            raise
        return [[Part("assistant", as_text(logged))]]


def _is_nested(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(isinstance(each, dict) or _is_nested(each) for each in inner)


def _is_as_written(logged: Any) -> bool:
    """A model's JSON is a text. An object, Python's quotes or escaped letters are a program's."""
    return isinstance(logged, str) and "\\u" not in logged and not PYTHON_LITERAL.match(logged)


def _from_list(items: list[Any], wrapped: bool, was_text: bool) -> Messages | None:
    first = items[0]
    if is_choice(first):
        return read_reply(first, wrapped=True)  # the others are alternatives to it
    if are_blocks(items, was_text and not wrapped):
        return [parse_content(items, "assistant")]
    if any(map(_is_answer, items)):
        return parse_messages(items, "assistant")
    if wrapped and (isinstance(first, list) or (len(items) == 1 and isinstance(first, str))):
        return read_reply(first, wrapped) if _are_choices(items) or len(items) == 1 else None
    return None


def _from_object(fields: Entry, wrapped: bool, was_text: bool) -> Messages | None:
    if _is_answer(fields) and (wrapped or not was_text or WRAPPER.search(as_text(fields))):
        return parse_messages([fields], "assistant")
    contents = (fields.get(key) for key in ("output", "content", "parts"))
    has_content = any(has_messages(each) or are_blocks(each) for each in contents)
    is_response = wrapped or has_content or any(_are_choices(fields.get(k)) for k in LIST_KEYS)
    if was_text and not is_response and ENDINGS.isdisjoint(fields):
        return None
    if fields.get("error") and not was_text:
        return []
    if fields.get("tool_calls") or fields.get("refusal") or (has_content and "parts" in fields):
        return parse_messages([fields | {"role": "assistant"}])
    if is_response or len(fields) == 1 or not RESPONSE_SIGNS.isdisjoint(fields):
        keys = [key for key in (RETURNED_KEYS if wrapped else RESPONSE_KEYS) if key in fields]
        for key in sorted(keys, key=lambda key: not fields[key]):
            inner = fields[key]
            if key in CHOICE_KEYS and isinstance(inner, list) and inner:
                inner = inner[0][0] if inner[0] and isinstance(inner[0], list) else inner[0]
                if not isinstance(inner, dict):
                    continue
            if isinstance(inner, str):
                return read_reply(inner, wrapped=key == "body")
            if isinstance(inner, list | dict | None):
                return read_reply(inner, wrapped or key in LIST_KEYS)
    if wrapped and (name := single_text_field(fields, list(fields), ANSWER_WORDS)):
        return read_reply(fields[name], wrapped=False)
    if wrapped and len(fields) == 1 and has_messages(first_of(*fields.values(), "messages")):
        return read_reply(next(iter(fields.values())), wrapped)  # under a LangGraph node's name
    return None


def _is_answer(item: Any) -> bool:
    return role_of(item) == "assistant"


def is_choice(item: Any) -> bool:
    """Whether it is one of the answers that a provider offers to one request."""
    if not isinstance(item, dict) or "role" in item:
        return False
    has_message = isinstance(item.get("message"), dict) or _is_answer(item.get("content"))
    return has_message or "generation_info" in item or not ENDINGS.isdisjoint(item)


def _are_choices(value: Any) -> bool:
    """Unlike the `choices` of a quiz that a model wrote."""
    while isinstance(value, list) and value:
        value = value[0]
    return bool(role_of(value)) or is_choice(value)
