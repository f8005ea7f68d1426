"""Read replies that were made elsewhere: tables, lm-eval sample logs and Inspect logs."""

from mathmark.datasets.imports.joining import Join
from mathmark.datasets.imports.replies import read_replies

__all__ = ["Join", "read_replies"]
