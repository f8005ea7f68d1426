"""The embedded model's process: a Chat Completions or Completions body on each line in, and its response out.

A response is one line of JSON, or a `data:` line for each token and then [DONE] or an error.

The engine writes to the terminal, cannot be interrupted and can abort, so it is kept out of the caller's
process.
"""

import json
import os
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mathmark.processes import exit_with_parent

Json = dict[str, Any]

MODEL_FILES = ["*.json", "*.safetensors", "*.jinja", "*.model", "*.txt"]
OTHER_FORMATS = ["onnx/*", "original/*", "runs/*", "consolidated*"]
MOST_DRAWS_SKIPPED = 32


def _wait_until_orphaned() -> None:
    """The pipe from the parent carries requests, and is not read while the engine works."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(0.5)


def downloaded(model: str) -> Path | None:
    """The folder of a Hugging Face model that is wholly on this machine."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_text())["weight_map"].values() if index.exists() else ["model.safetensors"]
    needed = {"tokenizer.json", "tokenizer_config.json", *weights}
    return folder if all((folder / name).exists() for name in needed) else None


def _download(model: str) -> Path:
    from huggingface_hub import snapshot_download

    folder = Path(snapshot_download(model, allow_patterns=MODEL_FILES, ignore_patterns=OTHER_FORMATS))
    if not any(folder.glob("*.safetensors")):
        raise ValueError("it has no safetensors weights")
    return folder


class Engine:
    def __init__(self, folder: Path) -> None:
        import mistralrs

        self._api: Any = mistralrs
        self._runner = self._api.Runner(self._api.Which.Plain(str(folder)), max_seqs=MOST_DRAWS_SKIPPED)
        self._shuffled = False

    def _shuffle(self) -> None:
        """Its random numbers are the same after every load, so a later sample would copy an earlier one."""
        draws = random.randint(1, MOST_DRAWS_SKIPPED)
        request = self._api.CompletionRequest("a", "default", max_tokens=1, n_choices=draws, temperature=1.0)
        self._runner.send_completion_request(request)
        self._shuffled = True

    def answer(self, body: Json) -> Iterator[str]:
        settings: Json = body | {"model": "default"}
        settings.pop("seed", None)
        settings.pop("stream_options", None)
        if stop := settings.pop("stop", None):
            settings["stop_seqs"] = stop
        if wanted := settings.pop("response_format", None):
            settings |= {
                "grammar_type": "json_schema",
                "grammar": json.dumps(wanted["json_schema"]["schema"]),
            }
        if tools := settings.pop("tools", None):
            settings |= {
                "tool_schemas": list(map(json.dumps, tools)),
                "tool_choice": self._api.ToolChoice.Auto,
            }
        if not self._shuffled and settings.get("temperature") != 0:
            self._shuffle()
        if "prompt" in body:
            yield self._complete(settings, body["model"])
            return
        settings["messages"] = list(map(_message, body["messages"]))
        response = self._runner.send_chat_completion_request(self._api.ChatCompletionRequest(**settings))
        if not body.get("stream"):
            yield _as_json(response, "message", body["model"])
            return
        for chunk in response:
            yield f"data: {_as_json(chunk, 'delta', body['model'])}"
        yield "data: [DONE]"

    def _complete(self, settings: Json, model: str) -> str:
        """The engine cannot stream these."""
        known = {name: value for name, value in settings.items() if name not in ("stream", "json_schema")}
        response = self._runner.send_completion_request(self._api.CompletionRequest(**known))
        choices = [{"text": choice.text, "finish_reason": choice.finish_reason} for choice in response.choices]
        return json.dumps({"model": model, "choices": choices, "usage": _counts(response.usage)})


def _counts(usage: Any) -> Json | None:
    return usage and {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens}


def _as_json(response: Any, field: str, model: str) -> str:
    choice = response.choices[0]
    said = getattr(choice, field)
    calls = [
        {"id": call.id, "function": {"name": call.function.name, "arguments": call.function.arguments}}
        for call in said.tool_calls or ()
    ]
    message = {"content": said.content, "reasoning_content": said.reasoning_content, "tool_calls": calls}
    choices = [{field: message, "finish_reason": choice.finish_reason}]
    return json.dumps({"model": model, "choices": choices, "usage": _counts(response.usage)})


def _message(message: Json) -> Json:
    """The engine takes turns of plain text, so earlier tool calls are written out."""
    if isinstance(message["content"], list):
        raise ValueError("the embedded engine does not support images")
    calls = [json.dumps(call["function"]) for call in message.get("tool_calls", ())]
    return {"role": message["role"], "content": "\n".join(filter(None, [message["content"], *calls]))}


def main(model: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    exit_with_parent(_wait_until_orphaned)

    def say(**payload: Any) -> None:
        print(json.dumps(payload), file=replies, flush=True)

    try:
        folder = Path(model) if Path(model).is_absolute() else downloaded(model)
        if folder is None:
            say(downloading=True)
            folder = _download(model)
        engine = Engine(folder)
    except Exception as error:  # The hub and the engine raise many kinds; each is the user's to read.
        say(error=str(error).partition("Stack backtrace")[0])
        return
    say(ready=True)
    for line in sys.stdin.buffer:
        try:
            for part in engine.answer(json.loads(line)):
                print(part, file=replies, flush=True)
        except (ValueError, TypeError) as error:
            say(error={"code": 400, "message": str(error).partition("Stack backtrace")[0]})


if __name__ == "__main__":
    main(sys.argv[1])
