"""The `mathmark` command. Commands parse arguments and print; each imports what it needs when it runs."""

from mathmark.cli.app import main

__all__ = ["main"]
