"""Reading a reply in either wire format. Neither SDK checks that a reply is one."""

import json
from typing import Any

import msgspec

from csv_evals.checks.patterns import lazy
from csv_evals.display import shorten
from csv_evals.language import tr
from csv_evals.llm.answers import read_tool_calls
from csv_evals.llm.errors import BadReply, WebPage, sanitize, without_key
from csv_evals.llm.providers import Model
from csv_evals.records import Record, ToolCall

# Why a model stopped, in the words of the servers that imitate OpenAI.
FINISHED = lazy(
    r"(finish_reason_)?(stop(ped)?|end(ed)?|eo[st]|complete[d]?|finish(ed)?|done|normal|success)"
    r"(_?(turn|sequence|token|word|found|of_turn|of_text))?|null|none|"
)
CALLED = lazy(r"tool_(calls?|use)|function_call")
CUT_OFF = lazy(r"length|max_?(\w+_)?tokens|token_limit|context_window")
REFUSED = lazy(r"refusal|filter|safety|recitation|prohibited|blocklist|sensitive|guardrail")


class Usage(Record, frozen=True):
    tokens_in: int  # prompt-cache reads and writes included
    tokens_out: int  # thinking included
    cache_read: int = 0
    cache_write: int = 0
    tier: str = ""


class Reply(Record, frozen=True):
    text: str
    stop: str | None = None
    model: str = ""
    usage: Usage | None = None  # some servers do not count
    cost: float | None = None
    latency: float = 0.0
    thinking: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    is_from_ollama: bool = False  # under whatever provider's name
    is_prompt_cut: bool = False

    @property
    def tokens_in(self) -> int:
        return self.usage.tokens_in if self.usage else 0

    @property
    def is_cut_off(self) -> bool:
        return bool(CUT_OFF.search(self._reason))

    @property
    def is_refused(self) -> bool:
        return bool(REFUSED.search(self._reason))

    @property
    def error(self) -> str:
        if FINISHED.fullmatch(self._reason) or self.is_cut_off:
            return ""
        if self.tool_calls and CALLED.fullmatch(self._reason):
            return ""
        if self.is_refused:
            return tr(
                "the provider refused to answer, or filtered the answer (--no-cache asks again)"
            )
        return tr('the model stopped before the end of its answer ("{stop}")', stop=self.stop)

    @property
    def _reason(self) -> str:
        return (self.stop or "").lower()


def read_json(data: bytes) -> Any:
    """The value, or else the text. Unlike msgspec, `json` reads half of a surrogate pair."""
    text = data.decode(errors="replace").removeprefix("\ufeff")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def read_reply(model: Model, body: Any) -> Reply:
    try:
        reply = (_message if model.provider == "anthropic" else _completion)(body)
        version = str(body.get("model") or "")
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise no_answer(model, str(body)) from None
    calls = reply.tool_calls
    if calls:
        as_text = without_key(model, json.dumps(msgspec.to_builtins(calls), ensure_ascii=False))
        calls = read_tool_calls(json.loads(as_text)) or ()
    return Reply(
        without_key(model, reply.text),
        reply.stop and shorten(without_key(model, str(reply.stop))),
        without_key(model, version),
        reply.usage,
        thinking=reply.thinking and without_key(model, reply.thinking),
        tool_calls=calls,
        is_from_ollama=model.provider == "ollama" or body.get("system_fingerprint") == "fp_ollama",
    )


def no_answer(model: Model, body: str) -> BadReply:
    kind = WebPage if body.lstrip().startswith("<") else BadReply
    return kind(tr("{model} sent no answer, but: {said}", model=model, said=sanitize(model, body)))


def _text(content: Any, kind: str = "text") -> str:
    """Of a string, or of the blocks of one kind. Mistral nests blocks in its thinking."""
    if isinstance(content, str):
        return content if kind == "text" else ""
    blocks = (
        block for block in content if block.get("type", "text").removeprefix("output_") == kind
    )
    return "".join(_text(block[kind]) for block in blocks)


def _tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    if (found := read_tool_calls(calls)) is None:
        raise ValueError("not tool calls")
    return found


def _count(counts: Any, name: str) -> int:
    return max(0, int(counts.get(name) or 0)) if counts else 0


def _message(body: Any) -> Reply:
    counts, content = body.get("usage"), body["content"]
    read = _count(counts, "cache_read_input_tokens")
    written = _count(counts, "cache_creation_input_tokens")
    tokens_in = _count(counts, "input_tokens") + read + written
    usage = Usage(tokens_in, _count(counts, "output_tokens"), read, written)
    blocks = content if isinstance(content, list) else []
    return Reply(
        _text(content),
        body["stop_reason"] or None,
        usage=usage if tokens_in else None,
        thinking=_text(content, "thinking"),
        tool_calls=_tool_calls([block for block in blocks if block["type"] == "tool_use"]),
    )


def _completion(body: Any) -> Reply:
    choice = body["choices"][0]
    message = choice["message"]
    content = message.get("content") or message.get("refusal") or ""
    stop = "refusal" if message.get("refusal") else choice.get("finish_reason") or None
    thinking = message.get("reasoning_content") or message.get("reasoning")
    return Reply(
        _text(content),
        "error" if choice.get("error") else stop,
        usage=_completion_usage(body.get("usage"), str(body.get("service_tier") or "")),
        thinking=thinking if isinstance(thinking, str) else _text(content, "thinking"),
        tool_calls=_tool_calls(message.get("tool_calls") or message.get("function_call")),
    )


def _completion_usage(counts: Any, tier: str) -> Usage | None:
    if not (tokens_in := _count(counts, "prompt_tokens")):
        return None
    details = counts.get("prompt_tokens_details")
    read = min(tokens_in, _count(details, "cached_tokens"))
    written = min(tokens_in - read, _count(details, "cache_write_tokens"))
    # Gemini and xAI leave thinking out of `completion_tokens`, and charge for it.
    tokens_out = _count(counts, "completion_tokens")
    thinking = _count(counts.get("completion_tokens_details"), "reasoning_tokens")
    if thinking > tokens_out:
        tokens_out += thinking
    tokens_out = max(tokens_out, _count(counts, "total_tokens") - tokens_in)
    return Usage(tokens_in, tokens_out, read, written, tier)
