"""Whose a reply is, and which other runs may use it: only those known to be asking the same model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mathmark.errors import InputError
from mathmark.models.providers import Target
from mathmark.models.weights import Served, served_name

# A reply is stored with its run's scope. A run's id as the scope asks for new replies. These two see every reply
# whose key says enough about its model: a provider's own, and one with a revision.
SHARED, REVISION = "", "revision"
# Any other self-hosted model's replies are for the same scope alone, which names a digest or else the run.
BY_DIGEST, BY_RUN = "weights:digest ", "weights:run "
# The user's word that the weights have not changed.
ANY_WEIGHTS = "weights:any"

# Engines stop a few tokens short of their context.
_CONTEXT_SLACK = 8

# A condition on a row of `replies`, with the `parameters` of an Origin. An engine cuts a reply short at limits of its
# own, which a restart can raise, so such a reply is reused only if the same limit would cut it again.
USABLE = f"""(run_id = :run_id OR (
    (:scope IN (scope, '{ANY_WEIGHTS}') OR (:scope IN ('{SHARED}', '{REVISION}') AND scope NOT LIKE 'weights:%'))
    AND (finish_reason != 'length' OR output_tokens >= :cap OR :cap = 0
         OR input_tokens + output_tokens >= :context - {_CONTEXT_SLACK})
))"""


@dataclass(frozen=True, slots=True)
class Origin:
    """Who asks for a reply, and of which model."""

    run_id: str
    scope: str
    model: str
    endpoint: str
    # Where a reply would be cut off now, in output tokens and in all tokens. A cap of 0 accepts any cut.
    cap: int | None = field(default=0, compare=False)
    context: int | None = field(default=None, compare=False)

    @property
    def parameters(self) -> dict[str, object]:
        return {"run_id": self.run_id, "scope": self.scope, "cap": self.cap, "context": self.context}


class Origins:
    """Of one run's models. `scope` is what the user asked for: SHARED, ANY_WEIGHTS, or the run's id."""

    def __init__(self, run_id: str, scope: str, served: Mapping[str, Served]) -> None:
        self._run_id, self._scope, self._served = run_id, scope, served
        self._revisions_asked: dict[tuple[str, str], str | None] = {}

    def of(self, target: Target) -> Origin:
        served, scope = self._served_as(target), self._scope
        model = f"{target.provider.name}/{target.model}"
        if not served.is_self_hosted:
            return Origin(self._run_id, SHARED if scope == ANY_WEIGHTS else scope, model, target.endpoint)
        if scope == SHARED and served.digest:
            scope = BY_DIGEST + served.digest
        elif scope == SHARED and target.spec.revision:
            scope = REVISION
        elif scope != ANY_WEIGHTS and not target.spec.revision:
            scope = BY_RUN + self._run_id
        # A started server's limits are in its command, which is in the key.
        cap = 0 if target.spec.start_server else target.max_tokens
        return Origin(self._run_id, scope, model, target.endpoint, cap, served.context)

    def require_served(self, target: Target) -> None:
        """Before anything is sent: the replies must not be another model's than they will be stored as."""
        if refusal := self._served_as(target).refusal:
            raise InputError(refusal)
        revision = target.spec.revision
        if revision and self._revisions_asked.setdefault((target.model, target.endpoint), revision) != revision:
            raise InputError(
                f"Two revisions of {target.spec.name} would be asked at {target.endpoint}, which serves one at a "
                "time. Run each while its weights are served, or give each its own address."
            )

    def _served_as(self, target: Target) -> Served:
        return self._served.get(served_name(target)) or Served(is_self_hosted=target.provider.self_hosted)
