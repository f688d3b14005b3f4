"""Standard input: read to its end, or passed on as it arrives."""

import codecs
import io
import os
import time
from collections.abc import Callable
from math import inf

from hflz.race.processes import readable
from hflz.support.inputs import decoded
from hflz_chc.support.source import MAX_BYTES, Source

NAME = "<stdin>"
_SECONDS_OF_QUIET = 0.1
"""A writer that pauses for so long without closing the pipe may be waiting for an answer."""


class StandardInput:
    def __init__(self) -> None:
        self.is_open = False
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), True)

    def opened(self, data: bytes = b"") -> Source:
        """What has arrived. `more` gives the rest."""
        self.is_open = True
        return Source(NAME, self._decoder.decode(data))

    def read(self, deadline: float = inf, is_dialogue: Callable[[Source], bool] | None = None) -> Source:
        """To the end, or to a pause in a dialogue. Raises `TimeoutError` if neither comes by the deadline."""
        data = bytearray()
        while (left := deadline - time.monotonic()) > 0:
            may_open = is_dialogue is not None and not readable([0], min(_SECONDS_OF_QUIET, left))
            if may_open and is_dialogue is not None and is_dialogue(Source.decode(NAME, bytes(data[: 1 << 16]))):
                return self.opened(bytes(data))
            if readable([0], deadline - time.monotonic()):
                if len(data) > MAX_BYTES or not (chunk := os.read(0, 1 << 20)):
                    return decoded(NAME, bytes(data))
                data += chunk
        raise TimeoutError

    def more(self, deadline: float) -> str:
        """Waits for some text. There is none at the end of the input, or at the deadline."""
        while self.is_open and (left := deadline - time.monotonic()) > 0:
            if readable([0], left):
                chunk = os.read(0, 1 << 20)
                self.is_open = bool(chunk)
                if text := self._decoder.decode(chunk, final=not chunk):
                    return text
        return ""
