"""Moved to `stored`."""

from mathmark.experiment.stored import resumed_settings

__all__ = ["resumed_settings"]
