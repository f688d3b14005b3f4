"""Asks Z3's parser whether a command is well formed, to tell a mistake from something that hflz cannot read."""

from contextlib import suppress

from hflz_chc.smt.context import Context
from hflz_chc.smt.library import Z3Exception, z3


class Parser:
    """Takes only commands that declare, assert or change the stack, so it never solves or prints anything."""

    def __init__(self) -> None:
        self._context: Context | None = None
        self._unread: list[str] = []
        self._is_lost = False

    def note(self, command: str) -> None:
        """Z3 reads it only once a later command is in doubt."""
        self._unread.append(command)

    def accepts(self, command: str) -> bool:
        """If so, the command takes effect. It is also accepted if Z3 has lost track of the script."""
        earlier, self._unread = "\n".join(self._unread), []
        self._is_lost |= not self._reads(earlier)
        return self._is_lost or self._reads(command)

    def _reads(self, text: str) -> bool:
        self._context = self._context or Context()
        with suppress(Z3Exception):
            z3.Z3_eval_smtlib2_string(self._context.handle, text.encode("utf-8", "surrogateescape"))
            return True
        return False
