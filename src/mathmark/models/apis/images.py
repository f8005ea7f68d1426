"""Images in a request's body: named by checksum where it is hashed or stored, and written out where it is sent."""

import base64
import hashlib
from typing import Any, Self

from mathmark.models.faults import Cause, RequestFault
from mathmark.models.records import Image


class ImageData(str):
    """Stands where an API wants an image in base64, after `prefix`. Its type tells it from text that looks the same."""

    image: Image
    prefix: str

    def __new__(cls, image: Image, prefix: str = "") -> Self:
        named = super().__new__(cls, f"{prefix}sha256:{image.checksum}")
        named.image, named.prefix = image, prefix
        return named


def data_url(image: Image) -> ImageData:
    return ImageData(image, f"data:{image.media_type};base64,")


def written_out(body: Any) -> Any:
    """The body as it is sent."""
    if isinstance(body, ImageData):
        return body.prefix + base64.b64encode(_read(body.image)).decode()
    if isinstance(body, dict):
        return {name: written_out(value) for name, value in body.items()}
    return list(map(written_out, body)) if isinstance(body, list) else body


def _read(image: Image) -> bytes:
    try:
        data = image.path.read_bytes()
    except OSError as error:
        raise RequestFault(Cause.IMAGE_FILE, f"the image {image.path} cannot be read ({error.strerror})") from None
    if hashlib.sha256(data).hexdigest() != image.checksum:
        raise RequestFault(Cause.IMAGE_FILE, f"the image {image.path} has changed since its problem was read")
    return data
