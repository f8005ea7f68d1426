"""The `mathmark` command. Commands parse arguments and print; each imports what it needs when it runs."""

from mathmark.cli.process import main

__all__ = ["main"]
