"""The messages in a logged request, whatever they are wrapped in."""

import re
from typing import Any

import msgspec

from csv_evals.errors import UserError
from csv_evals.improve.logs.shapes import (
    WRAPPER,
    Messages,
    are_blocks,
    as_content,
    as_messages,
    has_messages,
    refuse_cut_json,
    single_text_field,
)
from csv_evals.improve.logs.tally import NotUnderstood, Reason
from csv_evals.improve.logs.values import Entry, as_text, unpacked
from csv_evals.suite.messages import (
    Part,
    first_of,
    parse_content,
    parse_lines,
    parse_messages,
    role_of,
)

MESSAGE_KEYS = ("messages", "contents", "conversations")
QUESTION_KEYS = (
    *("question", "query", "user_input", "user_message", "input", "prompt", "prompts"),
    *("chatInput", "sys.query"),  # n8n and Dify
)
VAGUE_KEYS = ("message", "body", "request")  # a message may keep its own text there
SYSTEM_KEYS = ("system", "system_prompt", "instructions", "system_instruction", "systemInstruction")
HISTORY_KEYS = ("chat_history", "history")
QUESTION_WORDS = re.compile(
    r"(?i)(?!system|error).*(?:question|query|message|input|utterance)|text"
)
SETTING = re.compile(r"(?:.*_)?id|.*Id|config|stream|tools|model|temperature|max_tokens|self")


class Request(msgspec.Struct, gc=False):
    """Collects the messages of one record."""

    traced: bool  # it comes from a tracing tool, which wraps everything in JSON
    named: bool  # the person said which field is the input, so it may be their own JSON
    is_dialogue: bool  # the record has no field for the answer, so its input may hold that too
    messages: Messages = []
    context: str = ""  # the application's other arguments
    had_arguments: bool = False  # the question was one of them, so the answer is wrapped too

    def add_background(self, system: Any, history: Any) -> None:
        if isinstance(system, dict):
            system = system.get("parts", system.get("content"))
        elif are_blocks(blocks := unpacked(system), was_text=True):
            system = blocks
        if parts := parse_content(system, "system"):
            self.messages.append(parts)
        earlier = as_messages(unpacked(history))
        if isinstance(earlier, dict):
            earlier = earlier.get("messages", [earlier])
        if isinstance(earlier, list):
            turns = [{"content": each} if isinstance(each, str) else each for each in earlier]
            self.messages += parse_messages(turns, "assistant" if has_messages(turns) else "user")
        elif isinstance(earlier, str):
            refuse_cut_json(earlier)
            try:
                self.messages += parse_lines(earlier)
            except UserError:  # with no speakers named, it is all one turn
                self.messages.append([Part("user", earlier)])

    def add(self, logged: Any) -> None:
        value = unpacked(logged)
        if self.traced or self.is_dialogue:
            value = as_messages(value)
        if isinstance(value, list):
            self._add_list(value, logged)
        elif isinstance(value, dict):
            self._add_object(value, logged)
        else:
            self.messages.append([Part("user", refuse_cut_json(as_text(value)))])

    def _add_list(self, items: list[Any], logged: Any) -> None:
        if not items or has_messages(items):
            # Logs name the assistant in many ways, so it is whoever is left.
            turns = list(filter(None, map(_as_sent, items))) if self.traced else items
            self.messages += parse_messages(turns, "assistant")
        elif are_blocks(items, was_text=not self.traced and items is not logged):
            self.messages.append(parse_content(items, "user"))
        elif len(items) == 1 and isinstance(items[0], str) and (self.traced or items is logged):
            self.add(items[0])
        else:
            self._add_data(logged)

    def _add_object(self, fields: Entry, logged: Any) -> None:
        if fields.keys() == {"args", "kwargs"}:
            fields = logged = _arguments(fields["args"], fields["kwargs"])
        is_wrapper = self.traced or fields is logged
        has_question = not fields.keys().isdisjoint(MESSAGE_KEYS + QUESTION_KEYS)
        if not has_question and (is_wrapper or "role" in fields) and role_of(fields):
            self.messages += parse_messages([fields], "assistant")
            return
        filled = [name for name, value in fields.items() if value and not SETTING.fullmatch(name)]
        known = MESSAGE_KEYS + QUESTION_KEYS + VAGUE_KEYS
        key = next((key for key in known if key in filled), None)
        if key is None and is_wrapper:
            key = single_text_field(fields, filled, QUESTION_WORDS)
        if key is None or (self.named and key not in MESSAGE_KEYS and "model" not in fields):
            self._add_data(logged)
            return
        self.add_background(first_of(fields, *SYSTEM_KEYS), first_of(fields, *HISTORY_KEYS))
        if key not in MESSAGE_KEYS and "model" not in fields:
            self.had_arguments = True
            rest = (name for name in filled if name not in (key, *SYSTEM_KEYS, *HISTORY_KEYS))
            self.context += "".join(f"{name}: {as_text(fields[name])}\n" for name in rest)
        if isinstance(fields[key], str):
            self.traced = False  # the wrapper ends here, and any JSON inside is the application's
        self.add(fields[key])

    def _add_data(self, logged: Any) -> None:
        """JSON of no known shape is a question only if the application sent it as its text."""
        text = as_text(logged)
        was_text = isinstance(logged, str) and not self.traced
        if not (self.named or was_text) or WRAPPER.search(text):
            value = unpacked(logged)
            raise NotUnderstood(Reason.UNKNOWN_INPUT, value if isinstance(value, dict) else ())
        self.messages.append([Part("user", text)])


def _as_sent(message: Any) -> Any:
    """Tracers log content blocks as text, and Langfuse lists the tools on offer as messages."""
    if not isinstance(message, dict):
        return message
    content = message.get("content")
    if first_of(first_of(content, "function"), "parameters", "description") is not None:
        return None
    if message.get("role") == "user" and isinstance(content, str) and content[:1] == "[":
        return message | {"content": as_content(content, needs_types=False)}
    return message


def _arguments(args: Any, kwargs: Any) -> Entry:
    """Of a function that Langfuse observed. The first is taken for the question."""
    if not (isinstance(args, list) and isinstance(kwargs, dict)):
        raise NotUnderstood(Reason.UNKNOWN_INPUT, ("args", "kwargs"))
    names = ("input", *(f"argument {number}" for number in range(2, len(args) + 1)))
    return dict(zip(names, args, strict=False)) | kwargs
