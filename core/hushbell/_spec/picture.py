"""Pictures that come with events."""

import hashlib
from typing import Self

import msgspec

from hushbell._spec.reason import Refused

MAX_PICTURE = 3_000_000

_SIGNATURES = {"png": b"\x89PNG\r\n\x1a\n", "jpeg": b"\xff\xd8\xff", "gif": b"GIF8", "webp": b"RIFF"}


class Picture(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A PNG, JPEG, GIF or WebP file. `data` is filled only where a channel or a page is to show it."""

    id: str
    content_type: str
    data: bytes = b""

    @classmethod
    def read(cls, data: bytes) -> Self:
        """Recognise a picture by its content. Raises `Refused` for one that is too big or of another type."""
        if len(data) > MAX_PICTURE:
            raise Refused("the picture is over the limit of 3 MB")
        for name, start in _SIGNATURES.items():
            if data.startswith(start) and (name != "webp" or data[8:12] == b"WEBP"):
                return cls(hashlib.sha256(data).hexdigest()[:32], f"image/{name}", data)
        raise Refused("the file is not a PNG, JPEG, GIF or WebP picture")

    @property
    def filename(self) -> str:
        """A name for providers that want one."""
        return f"picture.{self.content_type.removeprefix('image/')}"
