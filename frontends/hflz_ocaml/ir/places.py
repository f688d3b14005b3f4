"""Source positions of nodes, as file, line and column.

In the file that the user named, `at` is a byte offset. In a compiled unit, it holds the number of a file from bit 48
up, then 24 bits for the line and 24 for the column, as the compiler recorded them.
"""

from collections.abc import Sequence

from hflz_chc.support.source import InputError, Source

_FILE_BIT, _LINE_BIT = 48, 24
_MASK = (1 << _LINE_BIT) - 1


def file_of(at: int) -> int:
    return at >> _FILE_BIT


def in_one_file(one: int, other: int) -> bool:
    return file_of(one) == file_of(other)


class Places:
    def __init__(self, source: Source) -> None:
        self.source, self._data = source, source.encode()
        self._files = [(source.name, source.name)]

    def add(self, files: Sequence[tuple[str, str]]) -> int:
        """Each has the name that the compiler recorded, and that for reports. Returns what to add to their places."""
        base = len(self._files) << _FILE_BIT
        self._files += files
        return base

    def copy_files(self, other: "Places") -> None:
        self._files = list(other._files)

    def files(self) -> list[tuple[int, str]]:
        """The first place in each, and its name for reports."""
        return [(number << _FILE_BIT, name) for number, (_, name) in enumerate(self._files)]

    def is_in_source(self, at: int) -> bool:
        return not at >> _FILE_BIT

    def file(self, at: int) -> str:
        """As OCaml names it in an `Assert_failure`."""
        return self._files[at >> _FILE_BIT][0]

    def name(self, at: int) -> str:
        """Of the file, as reports show it."""
        return self._files[at >> _FILE_BIT][1]

    def position(self, at: int) -> tuple[int, int]:
        """The line and the column as OCaml counts them: the latter in bytes, from 0."""
        if not self.is_in_source(at):
            return at >> _LINE_BIT & _MASK, at & _MASK
        return self._data.count(b"\n", 0, at) + 1, at - self._data.rfind(b"\n", 0, at) - 1

    def in_file_of(self, at: int, line: int, column: int) -> int:
        """The place with this `position` in a file other than the source."""
        return at >> _FILE_BIT << _FILE_BIT | min(line, _MASK) << _LINE_BIT | min(column, _MASK)

    def place(self, at: int) -> str:
        """`file:line:col`."""
        if self.is_in_source(at):
            return self.source.place(self._characters(at))
        line, column = self.position(at)
        return f"{self.name(at)}:{line}:{column + 1}"

    def error(self, at: int, message: str) -> InputError:
        if self.is_in_source(at):
            return self.source.error(self._characters(at), message)
        line, column = self.position(at)
        return InputError(message, self.name(at), line, column + 1)

    def text_around(self, at: int) -> tuple[str, str]:
        """Of a place in the source."""
        return self.source.text[: self._characters(at)], self.source.text[self._characters(at) :]

    def _characters(self, at: int) -> int:
        return len(self._data[:at].decode("utf-8", "surrogateescape"))
