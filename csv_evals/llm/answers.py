"""The parts of an answer's text: thinking, the answer itself, retrieved context and tool calls."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.checks.patterns import lazy
from csv_evals.language import tr, translatable
from csv_evals.records import Answer, ToolCall
from csv_evals.sheets.columns import is_context

ONLY_THINKING = translatable("the model gave only its thinking, and no answer")
THINKING_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<seed:think>": "</seed:think>",  # ByteDance
    "<mm:think>": "</mm:think>",  # MiniMax
    "<longcat_think>": "</longcat_think>",
    "[think]": "[/think]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|start_thinking|>": "<|end_thinking|>",  # Cohere
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
    "<|start|>assistant<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
OPENING_OF = {closing: opening for opening, closing in reversed(THINKING_TAGS.items())}
OPENING = "|".join(map(re.escape, THINKING_TAGS))
CLOSING = "|".join(map(re.escape, OPENING_OF))
ANY_TAG = lazy(r"[<\[◁](?i:[\w/:|]{0,10}(?:think|thought|channel))")  # a quick first test
BLOCK_START = lazy(rf"(?ai)[\s\ufeff]*({OPENING})")
# A block opens a line: elsewhere the tag is being talked about. Code is matched to be skipped.
CODE_OR_BLOCK = lazy(rf"(?aims)```.*?(?:```|\Z)|^[ \t\ufeff]*(?={OPENING})")
# Some chat templates write the opening tag themselves, so only the closing one comes back.
CLOSING_TAG = lazy(rf"""(?<!`)(?<![ (]["'«“])(?ai:{CLOSING})""")
OLLAMA_RUN = lazy(r"(?s)\s*Thinking\.\.\.\r?\n(.*?)\.\.\.done thinking\.")  # as it prints it
INNER_BLOCK = lazy(r"(?is)`[^`]*`|<think>((?:(?!<think>).)*?)</think>")
# An application's object, in the words of LangChain, LlamaIndex and the like:
BODY_NAMES = ("response", "reply", "result", "output", "text", "content", "message", "ответ")
SOURCE_NAMES = {
    *("sources", "sourcenodes", "citations", "references", "searchresults"),
    *("documents", "docs", "chunks", "passages", "источники", "документы"),
}
SENTENCE = lazy(r"(?: [^\s.]+){3}\.(?!\w)")  # which a link or a title is not


def split_answer(answer: Answer) -> Answer:
    """Fill `thinking`, `body`, `context` and `tool_calls` from the text. It may be repeated."""
    answer = without_thinking(answer)
    if not (parts := _json_object(answer.text)):
        return answer
    calls = read_tool_calls(parts["tool_calls"]) if "tool_calls" in parts else None
    names = (name for name in BODY_NAMES if isinstance(parts.get(name), str))
    body = "answer" if "answer" in parts else next(names, None)
    # A model retrieves nothing: a "context" that it writes is its own words.
    retrieved = _retrieved(parts, answer.pasted) if body and not answer.model else []
    is_message = not answer.model and (
        parts.get("role") == "assistant" or parts.get("type") == "ai"
    )
    is_wrapped = (calls is not None and body == "answer") or (is_message and body == "content")
    if not (retrieved or calls or is_wrapped):
        return answer
    text, thinking = split_thinking(_as_text(parts[body]) if body else "")
    return replace(
        answer,
        body=text,
        thinking=answer.thinking or thinking,
        context="\n\n".join(filter(None, retrieved)),
        tool_calls=calls or (),
    )


def _retrieved(parts: dict[str, Any], is_pasted: bool) -> list[str]:
    """The text under each key of an application's object that holds what it retrieved."""
    found = []
    for name, value in parts.items():
        if is_context(name) or re.sub(r"[\W_]", "", name.lower()) in SOURCE_NAMES:
            text = "\n\n".join(map(_as_text, value if isinstance(value, list) else [value]))
            # A model may have written what was pasted, and the links that it cites are its own.
            if is_context(name) or not is_pasted or SENTENCE.search(text):
                found.append(text)
    return found


def without_thinking(answer: Answer) -> Answer:
    text, found = split_thinking(answer.text)
    if text != answer.text:
        answer = replace(answer, text=text, thinking=f"{answer.thinking}\n\n{found}".strip())
    if answer.thinking and not (text.strip() or answer.error or answer.cut_off):
        return replace(answer, error=tr(ONLY_THINKING))
    return answer


def split_thinking(text: str) -> tuple[str, str]:
    """The answer, and the thinking that came with it. A block that is never closed is thinking."""
    if printed := OLLAMA_RUN.match(text):
        return text[printed.end() :].strip(), printed[1].strip()
    if not ANY_TAG.search(text) or _json_object(text):
        return text, ""
    kept, thoughts, start, at = [], [], 0, 0
    while found := CODE_OR_BLOCK.search(text, at):
        at = found.end()
        if found[0].startswith("```"):
            continue
        kept.append(text[start : found.start()])
        while opening := BLOCK_START.match(text, at):
            closing = re.escape(THINKING_TAGS[opening[1].lower()])
            end = re.compile(rf"(?i){closing}|\Z").search(text, opening.end())
            assert end
            thoughts.append(text[opening.end() : end.start()])
            start = at = end.end()
    rest = "".join(kept) + text[start:]
    if closings := list(CLOSING_TAG.finditer(rest)):
        before, after = rest[: closings[-1].start()], rest[closings[-1].end() :]
        opening_tag = OPENING_OF[closings[-1][0].lower()]
        if opening_tag not in before.lower() and before.count("```") % 2 == 0:
            rest, later = split_thinking(after)
            thoughts += [before, later]
    if not thoughts:
        return text, ""
    # A model that thinks aloud may go back to it in the middle of a line.
    thoughts += [block[1] for block in INNER_BLOCK.finditer(rest) if block[1]]
    rest = INNER_BLOCK.sub(lambda block: block[0] if block[1] is None else "", rest)
    return rest.strip(), "\n\n".join(filter(None, map(str.strip, thoughts)))


def read_tool_calls(calls: Any) -> tuple[ToolCall, ...] | None:
    """From OpenAI's, Anthropic's or LangChain's form, or from names. None if they are not calls."""
    found = []
    fields: dict[str, Any]
    for call in calls if isinstance(calls, list) else [calls] if calls else []:
        match call:
            case str(name):
                fields = {}
            case {"function": {"name": str(name)} as fields} | ({"name": str(name)} as fields):
                pass
            case _:
                return None
        spellings = ("arguments", "args", "input", "parameters")
        arguments: Any = next((fields[key] for key in spellings if fields.get(key)), {})
        if isinstance(arguments, str) and arguments.strip() != "{}":
            arguments = _json_object(arguments) or arguments
        elif isinstance(arguments, str):
            arguments = {}
        found.append(ToolCall(name, arguments))
    return tuple(found)


def calls_as_text(text: str, calls: Sequence[ToolCall]) -> str:
    """A model's calls in the form that an application returns, which `split_answer` reads back."""
    listed = [{"name": call.name, "arguments": call.arguments} for call in calls]
    parts = ({"answer": text} if text.strip() else {}) | {"tool_calls": listed}
    return json.dumps(parts, ensure_ascii=False)


def _json_object(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("{"):
        return {}
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
