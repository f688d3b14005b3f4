"""The board on which workers share invariants: a file without a name that they all append to."""

import fcntl
import os
import tempfile


class FileBoard:
    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self._descriptor = os.memfd_create("hflz")
        else:
            with tempfile.TemporaryFile() as file:
                self._descriptor = os.dup(file.fileno())
        fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_APPEND)

    def post(self, line: str) -> None:
        os.write(self._descriptor, line.encode() + b"\n")

    def lines(self) -> list[str]:
        """A line that is still being written is left out."""
        return os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0).decode().split("\n")[:-1]
