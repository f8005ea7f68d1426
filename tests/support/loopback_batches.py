"""The loopback server's files and batch jobs, for each provider that has them."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from support.loopback_wire import Request, Says, Status, error_body, reply_body

GEMINI_STATES = {"in_progress": "RUNNING", "completed": "SUCCEEDED"}


@dataclass
class BatchJob:
    api: str
    id: str
    tag: str
    model: str | None
    lines: list
    status: str = "in_progress"
    polls: int = 0
    output: str | None = None
    errors: str | None = None
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class Batches:
    """A job ends at its `polls`th poll with the status `outcome`, having answered `share` of its lines."""

    def __init__(self, server):
        self.server = server
        self.jobs = []
        self.files = {}
        self.polls = 2
        self.outcome = "completed"
        self.share = 1.0
        # OpenAI fails a job that would put more lines than this in the account's queue.
        self.queue_limit = 10**9
        # Called with a job that has just been created; may return a fault to send in place of its id.
        self.on_create = lambda job: None

    def routes(self):
        return [
            web.post("/openai/v1/files", self.openai_upload),
            web.get("/openai/v1/files/{id}/content", self.download),
            web.post("/openai/v1/batches", self.openai_create),
            web.get("/openai/v1/batches", self.openai_list),
            web.get("/openai/v1/batches/{id}", self.poll),
            web.post("/anthropic/v1/messages/batches", self.anthropic_create),
            web.get("/anthropic/v1/messages/batches", self.anthropic_list),
            web.get("/anthropic/v1/messages/batches/{id}", self.poll),
            web.get("/anthropic/v1/messages/batches/{id}/results", self.anthropic_results),
            web.post("/gemini/upload/{version}/files", self.gemini_begin_upload),
            web.post("/gemini/uploading/{id}", self.gemini_upload),
            web.get("/gemini/{version}/files/{id}:download", self.download),
            web.post("/gemini/{version}/models/{model}:batchGenerateContent", self.gemini_create),
            web.get("/gemini/{version}/batches", self.gemini_list),
            web.get("/gemini/{version}/batches/{id}", self.poll),
        ]

    def store(self, content):
        name = f"file{len(self.files)}"
        self.files[name] = content
        return name

    async def openai_upload(self, http):
        form = await http.post()
        with form["file"].file as file:
            return web.json_response({"id": self.store(file.read()), "purpose": form["purpose"]})

    async def gemini_begin_upload(self, http):
        url = f"{self.server.gemini_url}/uploading/{self.store(b'')}"
        return web.json_response({}, headers={"X-Goog-Upload-URL": url})

    async def gemini_upload(self, http):
        name = http.match_info["id"]
        self.files[name] += await http.read()
        status = "final" if "finalize" in http.headers["X-Goog-Upload-Command"] else "active"
        return web.json_response({"file": {"name": f"files/{name}"}}, headers={"X-Goog-Upload-Status": status})

    async def download(self, http):
        return web.Response(body=self.files[http.match_info["id"]])

    async def openai_create(self, http):
        body = await http.json()
        return await self.create(http, "openai", body["metadata"]["mathmark"], None, body["input_file_id"])

    async def gemini_create(self, http):
        batch = (await http.json())["batch"]
        file = batch["inputConfig"]["fileName"].removeprefix("files/")
        return await self.create(http, "gemini", batch["displayName"], http.match_info["model"], file)

    async def anthropic_create(self, http):
        return await self.create(http, "anthropic", "", None, self.store_lines((await http.json())["requests"]))

    async def anthropic_list(self, http):
        jobs = [self.describe(job) for job in reversed(self.jobs) if job.api == "anthropic"]
        return web.json_response({"data": jobs, "has_more": False})

    async def anthropic_results(self, http):
        (job,) = (job for job in self.jobs if job.id == http.match_info["id"])
        return web.Response(body=self.files[job.output])

    async def create(self, http, api, tag, model, file):
        lines = [json.loads(line) for line in self.files[file].splitlines()]
        job = BatchJob(api, f"batch{len(self.jobs)}", tag, model, lines)
        self.jobs.append(job)
        if fault := self.on_create(job):
            return await self.server.send_fault(http, api, fault)
        return web.json_response(self.describe(job))

    async def openai_list(self, http):
        jobs = [self.describe(job) for job in reversed(self.jobs) if job.api == "openai"]
        return web.json_response({"object": "list", "data": jobs, "has_more": False})

    async def gemini_list(self, http):
        return web.json_response({"operations": [self.describe(j) for j in self.jobs if j.api == "gemini"]})

    async def poll(self, http):
        job = next((job for job in self.jobs if job.id == http.match_info["id"]), None)
        if job is None:
            return web.json_response({"error": {"code": 404, "message": "No such batch."}}, status=404)
        job.polls += 1
        if sum(len(each.lines) for each in self.jobs if each.status == "in_progress") > self.queue_limit:
            job.status = "failed"
            errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}]}
            return web.json_response(self.describe(job) | {"errors": errors})
        if job.status == "in_progress" and job.polls >= self.polls:
            self.finish(job)
        return web.json_response(self.describe(job))

    def finish(self, job):
        job.status = self.outcome
        answered = round(len(job.lines) * self.share)
        # Results come in no promised order.
        results = [self.result(job, line) for line in job.lines[:answered]][::-1]
        if job.api == "gemini":
            job.output = self.store_lines(results) if self.outcome != "expired" else None
            return
        if job.api == "anthropic":
            rest = {"type": "canceled" if self.outcome == "cancelled" else "expired"}
            unanswered = [{"custom_id": line["custom_id"], "result": rest} for line in job.lines[answered:]]
            job.output = self.store_lines(results + unanswered)
            return
        failed = [line for line in results if line["response"]["status_code"] != 200]
        expired = {"response": None, "error": {"code": "batch_expired", "message": "The batch expired."}}
        job.output = self.store_lines([line for line in results if line["response"]["status_code"] == 200])
        job.errors = self.store_lines(
            failed + [{"custom_id": line["custom_id"], **expired} for line in job.lines[answered:]]
        )

    def store_lines(self, lines):
        return self.store("".join(json.dumps(line) + "\n" for line in lines).encode()) if lines else None

    def result(self, job, line):
        body = line.get("body") or line.get("params") or line["request"]
        api = {"/v1/responses": "responses", "/v1/completions": "completions"}.get(line.get("url"), job.api)
        request = Request(api, job.model or body["model"], body, in_batch=True)
        self.server.requests.append(request)
        answer = self.server.answer_for(request)
        if isinstance(answer, Says):
            status, body = 200, reply_body(request, answer)
        else:
            error = answer if isinstance(answer, Status) else Status(500)
            status, body = error.status, error_body(job.api, error)
        if job.api == "openai":
            return {"custom_id": line["custom_id"], "response": {"status_code": status, "body": body}}
        if job.api == "anthropic":
            result = {"type": "succeeded", "message": body} if status == 200 else {"type": "errored", "error": body}
            return {"custom_id": line["custom_id"], "result": result}
        return {"key": line["key"], **({"response": body} if status == 200 else body)}

    def describe(self, job):
        if job.api == "openai":
            files = {"output_file_id": job.output, "error_file_id": job.errors}
            return {"id": job.id, "status": job.status, "metadata": {"mathmark": job.tag}, **files}
        if job.api == "anthropic":
            kinds = {"in_progress": "processing", "completed": "succeeded", "cancelled": "canceled"}
            counts = dict.fromkeys([*kinds.values(), "errored", "expired"], 0)
            return {
                "id": job.id,
                "created_at": job.created_at.isoformat(),
                "processing_status": "in_progress" if job.status == "in_progress" else "ended",
                "request_counts": counts | {kinds.get(job.status, "expired"): len(job.lines)},
            }
        state = GEMINI_STATES.get(job.status, job.status.upper())
        output = {"output": {"responsesFile": f"files/{job.output}"}} if job.output else {}
        metadata = {"displayName": job.tag, "state": f"BATCH_STATE_{state}", **output}
        return {"name": f"batches/{job.id}", "metadata": metadata}
