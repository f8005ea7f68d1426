"""The certificates that clients trust."""

import ssl
from functools import cache

import httpx2


@cache
def tls_context() -> ssl.SSLContext:
    """One for the process: left alone, the SDKs read every certificate up to three times for each client."""
    return httpx2.create_ssl_context()
