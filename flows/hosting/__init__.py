"""Prefect's servers: a command's private one, and that of `mathmark serve` with its worker."""
