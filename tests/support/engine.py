"""A stand-in for a model server's command: engine.py PORT WEIGHTS, where WEIGHTS is a folder with weights.bin.

That file says how it behaves. Each start adds a line to starts.txt, with its process id, its child's and its port.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

port, folder = int(sys.argv[1]), sys.argv[2]
weights = json.loads(Path(folder, "weights.bin").read_text())
with Path("starts.txt").open("a") as starts:
    print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, port, file=starts)
if weights.get("dies") == "loading":
    print(f"Loading with the key {os.environ['VLLM_API_KEY']}")
    sys.exit("CUDA out of memory")
answers = itertools.cycle(weights.get("says_in_turn", [weights.get("says")]))
ready_at = time.monotonic() + weights.get("loads_for", 0)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send({"data": [{"id": folder, "root": folder, "owned_by": "vllm"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if weights.get("dies") == "answering":
            print("Segmentation fault", flush=True)
            os._exit(139)
        time.sleep(weights.get("answers_in", 0))
        message = {"role": "assistant", "content": rf"\boxed{{{next(answers)}}}"}
        usage = {"prompt_tokens": 20, "completion_tokens": 5}
        reply = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
        self.send(reply, 200 if body["model"] == folder else 404)

    def send(self, body, status=200):
        key = os.environ.get("VLLM_API_KEY")
        is_let_in = not key or self.headers["Authorization"] == f"Bearer {key}"
        self.send_response(503 if time.monotonic() < ready_at else status if is_let_in else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()
