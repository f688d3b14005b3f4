"""What the checkers have concluded about a part, kept for as long as neither the part nor hflz changes.

A receipt is sealed with a secret that only this user can read. The seal covers the digests of the part and of hflz's
own code, so one that is stale, damaged or from elsewhere does not count, and the part's evidence is checked again.
"""

import hashlib
import hmac
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.history import LIKE_LIMIT
from hflz_ocaml.audit.knowledge import Entry
from hflz_ocaml.audit.parts import Part
from hflz_ocaml.readers.compiler.toolchain import caches, is_private

_BYTES = 32
_PACKAGES = ("hflz", "hflz_chc", "hflz_ocaml")


class Outcome(NamedTuple):
    """Of one part. `cut_at` is the time limit, if a larger one would bring on further searches."""

    functions: Sequence[Entry]
    lines: int
    cut_at: float | None


class Receipts:
    def __init__(self, cache: Cache, time_limit: float) -> None:
        self._cache, self._time_limit = cache, time_limit

    def get(self, part: Part) -> Outcome | None:
        if not (key := self._key(part)):
            return None
        receipt = self._cache.receipt(key)
        if not hmac.compare_digest(receipt[:_BYTES], self._seal(key, receipt[_BYTES:])):
            return None
        outcome = Outcome(*json.loads(receipt[_BYTES:]))
        return None if outcome.cut_at and self._time_limit > LIKE_LIMIT * outcome.cut_at else outcome

    def put(self, outcomes: Sequence[tuple[Part, Outcome]]) -> None:
        texts = {key: json.dumps(outcome).encode() for part, outcome in outcomes if (key := self._key(part))}
        self._cache.put_receipts({key: self._seal(key, text) + text for key, text in texts.items()})

    def _key(self, part: Part) -> str | None:
        return f"{self._edition} {part.digest()}" if part.digest and self._cache.is_used and self._secret else None

    def _seal(self, key: str, text: bytes) -> bytes:
        return hmac.digest(self._secret, f"{key}\n".encode() + text, "sha256")

    @cached_property
    def _edition(self) -> str:
        found = hashlib.sha256()
        for package in [os.path.dirname(each.__file__ or "") for each in map(import_module, _PACKAGES)]:
            files = [os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names]
            for file in sorted([each for each in files if not each.endswith(".pyc")]):
                found.update(Path(file).read_bytes())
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
                            file.truncate(file.write(secret := os.urandom(_BYTES)))
                        return secret
        return b""
