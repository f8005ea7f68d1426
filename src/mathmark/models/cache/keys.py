"""The key that a call's reply is stored under."""

from dataclasses import replace

from mathmark.hashing import digest
from mathmark.models.apis import build_request
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall
from mathmark.models.weights import folder_identity

KEY_VERSION = 1


class CacheKeys:
    """The keys of calls to one model."""

    def __init__(self, target: Target) -> None:
        self._target = target.as_keyed
        self._source: list[object] = [target.provider.name, target.endpoint, target.model]
        if folder := target.folder:
            # Training writes new weights under the same name.
            self._source.append(folder_identity(folder))
        if target.spec.revision:
            self._source.append({"revision": target.spec.revision})
        # Where else a reply may be: it is stored under the address that came first when it was made.
        self.at_replicas = [CacheKeys(replica) for replica in target.replicas[1:]] if target.other_endpoints else []

    def of(self, call: ModelCall) -> str:
        if call.run_on_stops and self._target.api_traits.is_plain_text:
            # A reply that was stored with its run-on is cut at the same place when it is read.
            call = replace(call, run_on_stops=())
        # The body holds exactly the settings that shape a reply, and none of the limits or the transport.
        return digest([KEY_VERSION, self._source, build_request(call, self._target), call.sample])
