import pytest

from lhc_core._util.errors import LhcError
from lhc_core.models.local.child.protocol import parser_for

tagged = parser_for('<tool_call>{"name": ..., "arguments": ...}</tool_call>')
bare = parser_for('{"name": function name, "parameters": ...}')
CALL = '<tool_call>\n{"name": "look", "arguments": {"at": 1}}\n</tool_call>'
LOOK = {"name": "look", "arguments": '{"at": 1}'}


@pytest.mark.parametrize(
    ("parser", "text", "expected"),
    [
        (tagged, f"One moment. {CALL}{CALL}", ("One moment.", [LOOK, LOOK])),
        (tagged, f"<think>{CALL}</think>No need.", (f"<think>{CALL}</think>No need.", [])),
        (tagged, f"<think>{CALL}", (f"<think>{CALL}", [])),
        (tagged, '<tool_call>{"name": "look", "argu', ("", [{"name": "look", "arguments": '{"name": "look", "argu'}])),
        (tagged, "<tool_call>[1]</tool_call>", ("", [{"name": "unknown", "arguments": "[1]"}])),
        (bare, '<|python_tag|>{"name": "look", "parameters": {"at": 1}}', ("", [LOOK])),
        (bare, '{"name": "Ada", "born": 1815}', ('{"name": "Ada", "born": 1815}', [])),
    ],
)
def test_calls_are_told_from_text(parser, text, expected):
    assert parser(text) == expected


@pytest.mark.parametrize("prompt", ["[AVAILABLE_TOOLS]", '<tool_call><function=f> "arguments"'])
def test_another_convention_is_refused(prompt):
    with pytest.raises(LhcError, match="cannot parse tool calls"):
        parser_for(prompt)
