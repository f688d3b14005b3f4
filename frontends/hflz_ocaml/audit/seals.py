"""Shows that a text was written by this user and by this very hflz, under the key that it is looked up by."""

import hashlib
import hmac
import os
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path

from hflz_ocaml.readers.compiler.toolchain import caches, is_private

_BYTES = 32
_PACKAGES = ("hflz", "hflz_chc", "hflz_ocaml")


class Seal:
    def closed(self, key: str, text: str) -> bytes:
        return self._mark(key, text.encode()) + text.encode()

    def opened(self, key: str, data: bytes) -> str | None:
        is_intact = bool(self._secret) and hmac.compare_digest(data[:_BYTES], self._mark(key, data[_BYTES:]))
        return data[_BYTES:].decode() if is_intact else None

    def _mark(self, key: str, data: bytes) -> bytes:
        return hmac.digest(self._secret, f"{self.edition} {key!a}\n".encode() + data, "sha256")

    @cached_property
    def edition(self) -> str:
        """A digest of all the code and the models that a verdict rests on."""
        found = hashlib.sha256()
        for package in [os.path.dirname(each.__file__ or "") for each in map(import_module, _PACKAGES)]:
            files = [os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names]
            for name in sorted([each for each in files if "__pycache__" not in each]):
                with open(name, "rb") as file:
                    found.update(file.read())
        return found.hexdigest()

    @cached_property
    def _secret(self) -> bytes:
        """It is never in a folder that the user has chosen, which may be shared. Without one, it is empty."""
        for folder in caches():
            with suppress(OSError):
                Path(folder).mkdir(0o700, parents=True, exist_ok=True)
                if is_private(folder):
                    with open(os.open(os.path.join(folder, "seal"), os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
                        if len(secret := file.read()) != _BYTES:
                            file.seek(0)
                            file.write(secret := os.urandom(_BYTES))
                            file.truncate()
                        return secret
        return b""
