"""Set apart what a reply only quotes: code, a tool's output and a chat template's tokens."""

import re

_TOOL_TAGS = "tool_call|tool_response|tool_result|tool_output|function_calls|function_results|code|interpreter|output"
_OUTPUT_FENCES = "output|stdout|console|result|tool_outputs?"
_CODE_FENCES = "python3?|py|sympy|sage|mathematica|wolfram|matlab|r|julia|c|cpp|java|javascript|js|bash|sh|tool_code"
_QUOTED = re.compile(
    rf"""
    (?: ```(?:{_CODE_FENCES})\n .*? (?:```|\Z) | \[asy\] .*? (?:\[/asy\]|\Z) ) (?: \s*```(?:text)?\n (.*?) ``` )?
    | ```(?:{_OUTPUT_FENCES})\n (.*?) (?:```|\Z)
    | <(?P<tag>{_TOOL_TAGS})> (?: (?!<(?P=tag)>) . ){{0,5000}}? </(?P=tag)>
    | \n\**(?:tool[ ](?:output|result|response)|observation|stdout)\**:\** \s* (?: ```.*?``` | ([^\n]*) )
    """,
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
)
_SIGNS_OF_A_QUOTATION = ("```", "</", "[asy]", "\nTool", "*Tool", "Observation", "stdout")
_BOX_TOKENS = re.compile(r"<\|begin_of_box\|>((?:(?!<\|).){1,2000})<\|end_of_box\|>", re.DOTALL)
_END_OF_TEXT = re.compile(r"(?:<[|｜]end.?of.?(?:text|sentence)[|｜]>|</s>|<eos>)(?=\s*[^\s<])")
_SPECIAL_TOKEN = re.compile(
    r"<[|｜][\w▁]{1,40}[|｜]>|</?s>|<(?:eo[a-z]|pad|(?:end|start)_of_turn)>|<turn\|>|<<[^<>\n]{1,200}>>"
)
# Small models copy the prompt's empty box below their answer.
_EMPTY_BOX_LINE = re.compile(r"^[ $]{0,9}(?:\\\[\s{0,3})?\\boxed\{ ?\}(?:\s{0,3}\\\])?[ $.]{0,9}$", re.MULTILINE)
# Ticks, emoji, the end of a proof, Markdown's quotation mark and a line of code within a sentence.
_DECORATION = re.compile(r"[☑✅✓✔∎■\ufe0f\U0001f300-\U0001faff]|>(?<=\n>) (?=[*$\\A-Z])|`print\([^`\n]*`")
_UNDERSCORED = re.compile(r"(?<!\w)__([^_\n]{1,200})__(?!\w)")


def own_words(text: str) -> tuple[str, str]:
    """The reply's own words, and the tool's output that it ends on, if any. A form feed marks an end-of-text token."""
    if "<" in text:
        text = _BOX_TOKENS.sub(lambda box: rf"\boxed{{{box[1].strip()}}}", text)
        text = _SPECIAL_TOKEN.sub("", _END_OF_TEXT.sub("\n\f", text))
    if r"\boxed{}" in text or r"\boxed{ }" in text:
        text = _EMPTY_BOX_LINE.sub("", text)
    if not text.isascii() or "\n>" in text or "`" in text:
        text = _DECORATION.sub("", text)
    if "__" in text:
        text = _UNDERSCORED.sub(r"**\1**", text)
    if not any(sign in text for sign in _SIGNS_OF_A_QUOTATION) or not (quotations := list(_QUOTED.finditer(text))):
        return text, ""
    last = quotations[-1]
    printed = last[1] or last[2] or last[4] or (last["tag"] == "output" and last[0][8:-9])
    return _QUOTED.sub("\n", text), printed.strip() if printed and not text[last.end() :].strip() else ""
