"""The board on which workers share invariants: a file without a name that they all append to.

The race can do without it. So where there is no room or no temporary folder, posts are dropped.
"""

import fcntl
import os
from contextlib import suppress

_END = b"\0"


class FileBoard:
    def __init__(self) -> None:
        self._descriptor = -1
        with suppress(OSError):
            self._descriptor = _nameless_file()
            fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_APPEND)

    def post(self, line: str) -> None:
        with suppress(OSError):
            os.write(self._descriptor, b"\n" + line.encode() + _END)

    def lines(self) -> list[str]:
        """A line that is still being written, or was cut short, is left out."""
        if self._descriptor < 0:
            return []
        posts = os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0).split(b"\n")
        return [post.removesuffix(_END).decode() for post in posts if post.endswith(_END)]


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("hflz")
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
