"""The tools that a model is offered, and the tool turns of a history. No tool is ever run."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.encoding import read_text
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm.request import Tool
from csv_evals.records import Message, ToolCall

SCHEMA_NAMES = ("parameters", "input_schema", "inputSchema")  # OpenAI's, Anthropic's and MCP's


def load_tools(setting: str | Sequence[Any]) -> tuple[Tool, ...]:
    """From the `tools` setting: a list, or the path of a JSON file that holds one."""
    fix = tr("Give each tool a name, a description, and its parameters as a JSON Schema.")
    where, listed = tr("the `tools` setting"), setting
    if isinstance(setting, str):
        where = setting
        try:
            listed = msgspec.json.decode(read_text(Path(setting)))
        except msgspec.DecodeError as error:
            raise UserError(tr("is not valid JSON: {error}.", error=error), fix, where) from None
    if isinstance(listed, dict):
        listed = listed.get("tools", [listed])
    try:
        tools = tuple(map(_tool, msgspec.convert(listed, list[dict[str, Any]])))
    except msgspec.ValidationError as error:
        raise UserError(tr("a tool is wrong: {error}.", error=error), fix, where) from None
    names = [tool.name for tool in tools]
    for name in names:
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or names.count(name) > 1:
            fix = tr("Give each tool its own name, of Latin letters, digits and underscores.")
            raise UserError(tr('"{name}" cannot be the name of a tool.', name=name), fix, where)
    return tools


def _tool(entry: dict[str, Any]) -> Tool:
    fields = entry["function"] if isinstance(entry.get("function"), dict) else entry
    schema = next((fields[name] for name in SCHEMA_NAMES if name in fields), None)
    tool = msgspec.convert(fields | {"parameters": schema or {}}, Tool)
    if tool.parameters and not tool.parameters.keys() & {"type", "properties"}:
        raise msgspec.ValidationError(f"the parameters of {tool.name} have no `properties`")
    return replace(tool, parameters={"type": "object", "properties": {}} | tool.parameters)


def pair_tool_turns(history: Sequence[Message]) -> tuple[Message, ...] | None:
    """Give each call and its result one id, of the nine letters and digits that all servers take.

    None if a call has no result, or a result no call: providers refuse such a history.
    """
    paired: list[Message] = []
    waiting: list[tuple[str, str]] = []  # the old and new ids of calls with no result yet
    count = 0
    for message in history:
        if message.role == "tool":
            if not waiting:
                return None
            old, new = next((ids for ids in waiting if ids[0] == message.call_id), waiting[0])
            waiting.remove((old, new))
            paired.append(replace(message, call_id=new))
            continue
        if waiting:
            return None
        calls: list[ToolCall] = []
        for call in message.tool_calls:
            count += 1
            calls.append(replace(call, id=f"call{count:05}"))
            waiting.append((call.id, calls[-1].id))
        paired.append(replace(message, tool_calls=tuple(calls)))
    return None if waiting else tuple(paired)
