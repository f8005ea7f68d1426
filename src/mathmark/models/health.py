"""Whether a model could be called, found out without spending anything."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import cast

from mathmark.errors import InputError
from mathmark.models.apis import open_client
from mathmark.models.apis.hosted import HostedClient, Listed
from mathmark.models.apis.local_worker import downloaded
from mathmark.models.faults import Cause, RequestFault, scrub
from mathmark.models.providers import Target, check_model, missing_key, resolve
from mathmark.models.spec import ModelSpec

TIMEOUT_S = 15.0
NAMES_SHOWN = 5


def check_endpoint(spec: ModelSpec) -> tuple[bool, str]:
    """Whether the key is there, the endpoint answers and the model is on offer, with a sentence on it."""
    try:
        check_model(spec)
    except InputError as error:
        return False, str(error)
    target = resolve(spec)
    if target.is_embedded:
        return True, _describe_local(target)
    if spec.start_server:
        return True, f"{spec.title} has its server started by a run, so it was not tried."
    if target.provider.is_function:
        return True, f"{spec.title} is a function in this process."
    if remedy := missing_key(spec):
        return False, remedy
    findings = list(map(_check_server, target.replicas))
    return all(well for well, _ in findings), " ".join(sentence for _, sentence in findings)


def _check_server(target: Target) -> tuple[bool, str]:
    spec = target.spec
    try:
        # In a thread, since the caller's may have a running loop.
        with ThreadPoolExecutor(1) as thread:
            offered = thread.submit(asyncio.run, _list_models(target)).result()
    except RequestFault as fault:
        if fault.cause is Cause.NO_MODEL:
            return False, f"{spec.name}: {target.endpoint} lists no models. Most such addresses end in /v1."
        return False, fault.failure(target).message.replace(", then run `mathmark resume`", "")
    return _describe_listing(target, offered)


async def _list_models(target: Target) -> dict[str, Listed]:
    client = cast(HostedClient, open_client(target))
    try:
        return await client.timed(client.models(), min(TIMEOUT_S, target.spec.timeout), Cause.UNREACHABLE)
    finally:
        await client.close()


def _describe_listing(target: Target, offered: dict[str, Listed]) -> tuple[bool, str]:
    name = target.spec.name
    # An alias is listed under its latest snapshot.
    spellings = re.compile(re.escape(target.model) + r"(:latest|-\d{8})?")
    listed = target.model if target.model in offered else next(filter(spellings.fullmatch, map(str, offered)), None)
    only = scrub(str(*offered), None) if len(offered) == 1 else ""
    if listed is None and "gguf" in only.lower() and target.provider.may_serve_any_name:
        return True, f"{name}: {target.endpoint} serves {only} under any name."
    if listed is None:
        nearest = get_close_matches(target.model, [str(n) for n in offered], NAMES_SHOWN, cutoff=0)
        shown = scrub(", ".join(nearest), None) or "none"
        return False, f"{name} is not offered at {target.endpoint}. The nearest names there: {shown}."
    if target.spec.deployment:
        return True, f"{name} is offered at {target.endpoint}. Only a call can show that the deployment exists."
    # A retired model can stay on the list.
    shutdown, is_retired = scrub(str(offered[listed].shutdown_date or ""), None)[:10], offered[listed].is_retired
    if is_retired or (is_retired is None and shutdown and shutdown <= f"{datetime.now(UTC):%Y-%m-%d}"):
        return False, f"{name} was shut down{shutdown and f' on {shutdown}'}. Choose its successor."
    return True, f"{name} is offered at {target.endpoint}.{shutdown and f' Its shutdown date is {shutdown}.'}"


def _describe_local(target: Target) -> str:
    if target.folder:
        return f"{target.spec.name} is in {target.folder}."
    if downloaded(target.model):
        return f"{target.spec.name} is downloaded."
    return f"{target.spec.name} is not downloaded yet; its first run will look for it on Hugging Face."
