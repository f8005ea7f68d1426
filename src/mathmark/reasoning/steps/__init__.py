"""Cut a worked solution into steps, and find the false ones with no model."""

from mathmark.reasoning.steps.checker import CHECKER_VERSION, audit, check_steps, check_working
from mathmark.reasoning.steps.findings import Audit, Finding
from mathmark.reasoning.steps.splitting import split_steps

__all__ = ["CHECKER_VERSION", "Audit", "Finding", "audit", "check_steps", "check_working", "split_steps"]
