"""Set apart what a reply only quotes: code, a tool's output and a chat template's tokens."""

import re
from collections import deque

from mathmark.grading.patterns import lazy

_TOOL_TAGS = "tool_call|tool_response|tool_result|tool_output|function_calls|function_results|interpreter|python"
_LANGUAGES = "python3?|py|sympy|sage|mathematica|wolfram|matlab|r|julia|c|cpp|java|javascript|js|bash|sh|tool_code"
_OUTPUTS = "output|stdout|console|tool_outputs?"
_CODE = rf"""
    ```(?:{_LANGUAGES})\n .*? (?:```|\Z)
    | ```\n (?=[^`]{{0,2000}}?(?:print\(|import[ ]|[ ]in[ ]range\()) [^`]* ```
    | \[asy\] .*? (?:\[/asy\]|\Z)
    | <(?P<tag>{_TOOL_TAGS}|code(?=>[^<]{{0,200}}[(\n]))> (?:(?!<(?P=tag)>).){{0,20000}}? </(?P=tag)>
    | (?:\A|\n)Action[^\n:]{{0,9}}: [^\n]*
"""
_OUTPUT = rf"""
    (?:\**output\**:\**\s*)? ```(?:{_OUTPUTS}|text)?\n (?P<fenced>.*?) (?:```|\Z)
    | <(?:output|result)> (?P<tagged>[^<]*) </\w+>
    | \**(?:observation|output|tool[ ]\w+)\**: (?P<labelled>[^\n]*)
"""
# Most forms of output could be the reply's own words, unless code comes just before them.
_QUOTED = lazy(
    rf"(?: {_CODE} | (?=```(?:{_OUTPUTS})\n|\n\**Tool[ ](?:output|result|response)\**:) ) (?:\s*(?:{_OUTPUT}))?",
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
)
_SIGNS_OF_A_QUOTATION = ("```", "</", "[asy]", "\nTool", "*Tool", "Action")
_BOX_TOKENS = lazy(r"<\|begin_of_box\|>((?:(?!<\|).){1,2000})<\|end_of_box\|>", re.DOTALL)
_END_OF_TEXT = lazy(r"(?:<[|｜]end.?of.?(?:text|sentence)[|｜]>|</s>|<eos>)(?=\s*[^\s<])")
_SPECIAL_TOKEN = lazy(
    r"<[|｜][\w▁]{1,40}[|｜]>|</?s>|<(?:eo[a-z]|pad|(?:end|start)_of_turn)>|<turn\|>|<<[^<>\n=]{1,200}=[^<>\n]*>>"
)
# Small models copy the prompt's empty box below their answer.
_EMPTY_BOX_LINE = lazy(r"^[ $]{0,9}(?:\\\[\s{0,3})?\\boxed\{ ?\}(?:\s{0,3}\\\])?[ $.]{0,9}$", re.MULTILINE)
# Ticks, emoji and the end of a proof; then Markdown and HTML, and a line of code within a sentence.
_DECORATION = lazy(
    r"[☑✅✓✔∎■\ufe0f\U0001f300-\U0001faff]|>(?<=\n>) (?=[*$\\A-Z])|```\w*(?=\n)|</?(?:b|strong|code|output|result)>"
    r"|`print\([^`\n]*`"
)
_UNDERSCORED = lazy(r"(?<!\w)__([^_\n]{1,200})__(?!\w)")


def own_words(text: str) -> tuple[str, str]:
    """The reply's own words, and the tool's output that it ends on, if any. A form feed marks an end-of-text token."""
    if "<" in text:
        text = _BOX_TOKENS.sub(lambda box: rf"\boxed{{{box[1].strip()}}}", text)
        text = _SPECIAL_TOKEN.sub("", _END_OF_TEXT.sub("\n\f", text))
    if r"\boxed{}" in text or r"\boxed{ }" in text:
        text = _EMPTY_BOX_LINE.sub("", text)
    printed = ""
    if any(sign in text for sign in _SIGNS_OF_A_QUOTATION) and (quotations := deque(_QUOTED.finditer(text), 1)):
        last = quotations[0]
        printed = "" if text[last.end() :].strip() else last["fenced"] or last["tagged"] or last["labelled"] or ""
        text = _QUOTED.sub("\n", text)
    if not text.isascii() or "`" in text or ">" in text:
        text = _DECORATION.sub("", text)
    return _UNDERSCORED.sub(r"**\1**", text) if "__" in text else text, printed.strip()
