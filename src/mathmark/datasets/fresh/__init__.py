"""A seeded generator of new problems, each with a worked solution."""

from mathmark.datasets.fresh.generator import FRESH_VERSION, MAX_COUNT, generate

__all__ = ["FRESH_VERSION", "MAX_COUNT", "generate"]
