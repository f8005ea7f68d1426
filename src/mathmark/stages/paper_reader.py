"""Give a paper's blocks their roles, with the model that `--reader` names if there is one."""

import logging

from mathmark.analysis.formats import dollars
from mathmark.errors import InputError, MathmarkError
from mathmark.experiment.preflight import check_settings
from mathmark.experiment.settings import OneModel
from mathmark.home import Home
from mathmark.judging.model_roles import roles_inquiry
from mathmark.judging.structured import MAX_TRIES, Ask, inquire
from mathmark.models.records import Reply
from mathmark.models.spec import ModelSpec
from mathmark.papers.blocks import BlockRole, Document
from mathmark.papers.corrections import reconciled
from mathmark.papers.structure import roles_of
from mathmark.stages.asking import outside_a_run

logger = logging.getLogger(__name__)


class PaperReader:
    def __init__(self, model: ModelSpec | None, ask: Ask) -> None:
        self._model, self._ask = model, ask
        self.replies: list[Reply] = []

    def __call__(self, document: Document) -> list[BlockRole]:
        """A saved reading or a quiz states its roles, so no model is asked about it."""
        if self._model is None or document.roles is not None:
            return roles_of(document)
        title, inquiry = self._model.title, roles_inquiry(self._model, document)
        inquire([inquiry], self._ask)
        self.replies += inquiry.replies
        # Said at once, since a run that then stops at doubts is not kept, and neither are its costs.
        if paid := [each.cost_usd for each in inquiry.replies if not each.cached]:
            cost = "an unknown sum" if None in paid else dollars(sum(filter(None, paid)))
            logger.info("%s was paid %s to read %s. That is cached, and is not paid again.", title, cost, document.name)
        if inquiry.failure:
            raise MathmarkError(f"{title} did not read {document.name}. {inquiry.failure.message}")
        if inquiry.value is None:
            raise InputError(
                f"{title} gave no usable reading of {document.name} in {MAX_TRIES} tries: {inquiry.fault}. "
                "Give another --reader or none, raise --judge-max-tokens, or ask again with --new-replies."
            )
        return reconciled(document, roles_of(document), inquiry.value, title)


def roles_outside_a_run(home: Home, settings: OneModel, document: Document) -> list[BlockRole]:
    """A run with the same reader then finds its answer in the cache."""
    check_settings(settings)
    with outside_a_run(home, settings) as asker:
        return PaperReader(settings.model, lambda calls: asker.ask(calls, "reading with"))(document)
