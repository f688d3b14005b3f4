"""The files and channels of a run. What the program has not written itself is drawn when it is first needed.

A run gives up wherever the result could depend on more than this simple picture: on names that may be one file, on
special files, or on the buffers of two channels to one file.
"""

from collections.abc import Callable, Sequence
from operator import index

from hflz_ocaml.ir.predefined import NONE, SOME
from hflz_ocaml.running.values import STRING, TUPLE, UNIT, OutOfFuel, Unknown, Value, string, text_of

NULL_DEVICE = b"/dev/null"
"""The one special file that a run can read."""

_BUFFER = 65536
_LONGEST_NAME = 200
_SPECIAL = (b"/dev/", b"/proc/", b"/sys/")
_ALWAYS_THERE = (b"/dev", b"/proc", b"/sys", b"/tmp")
_MISSING = b"No such file or directory"
_FIRST_FILE = 3

Name = bytes | int
"""A temporary file has a number."""


class File:
    """Its `text` is `None` until it is drawn. `found` is what was drawn, and `changes` counts the writes."""

    def __init__(self, is_own: bool = False, is_folder: bool = False) -> None:
        self.is_own, self.is_folder = is_own, is_folder
        self.text: list[Value] | None = [] if is_own else None
        self.found: Sequence[Value] = ()
        self.changes = 0
        self.is_known = True


_NULL = File(is_own=True)


class _Reader:
    def __init__(self, file: File) -> None:
        self.file, self.position = file, 0
        self.changes_seen: int | None = None


class _Writer:
    def __init__(self, file: File) -> None:
        self.file, self.pending = file, list[Value]()


def _require(condition: object) -> None:
    if not condition:
        raise OutOfFuel


def _error(name: Value, reason: bytes) -> Value:
    return name if isinstance(name, Unknown) else (*name, *string(b": " + reason)[1:])


class Files:
    """The public methods answer `Primitive.ask`. `found` has what the run assumes at each name before it starts.

    `choose(n)` draws one of n cases, and `text()` a text. A name is a folder only if the program `handles_errors`.
    """

    def __init__(self, choose: Callable[[int], int], text: Callable[[], list[Value]], handles_errors: bool) -> None:
        self._choose, self._draw_text, self._handles_errors = choose, text, handles_errors
        self.standard_input = File()
        self.found: dict[bytes, File | None] = {}
        self.is_used = False
        self.changes = 0
        self._now: dict[Name, File | None] = {}
        self._temporary: list[Value] = []
        self._readers = {0: _Reader(self.standard_input)}
        self._writers: dict[int, _Writer] = {}
        self._next_number = _FIRST_FILE

    def _name(self, value: Value) -> Name:
        self.is_used = True
        if isinstance(value, Unknown):
            numbers = [number for number, each in enumerate(self._temporary) if each is value]
            _require(numbers)
            return numbers[0]
        name = text_of(value)
        if not name or b"\0" in name:
            self._now[name] = None
        elif name not in self._now:
            others = [each for each in self._now if isinstance(each, bytes) and each]
            _require({b"", b".", b".."}.isdisjoint(name.removeprefix(b"/").split(b"/")))
            _require(len(name) <= _LONGEST_NAME and not name.startswith(_SPECIAL) and name not in _ALWAYS_THERE)
            _require(not any(name.startswith(each + b"/") or each.startswith(name + b"/") for each in others))
        return name

    def _find(self, name: Name, is_replaced: bool = False) -> File | None:
        """If the file `is_replaced`, it matters only whether a folder is in the way."""
        if name not in self._now:
            assert isinstance(name, bytes)
            kinds = [
                None,
                *([File()] if not is_replaced else []),
                *([File(is_folder=True)] if self._handles_errors else []),
            ]
            self._now[name] = self.found[name] = kinds[index(self._choose(len(kinds))) if kinds[1:] else 0]
        return self._now[name]

    def _text(self, file: File) -> list[Value]:
        _require(not file.is_folder)
        if file.text is None:
            file.found = self._draw_text()
            file.text = list(file.found)
        return file.text

    def _opened(self) -> int:
        self.changes += 1
        self._next_number += 1
        return self._next_number - 1

    def exists(self, name: Value) -> bool:
        return self._find(self._name(name)) is not None

    def remove(self, name: Value) -> Value:
        if (file := self._find(key := self._name(name))) is None:
            return SOME, _error(name, _MISSING)
        _require(not file.is_folder)
        self._now[key], self.changes = None, self.changes + 1
        return (NONE,)

    def rename(self, old: Value, new: Value) -> Value:
        file = self._find(source := self._name(old))
        replaced = self._find(target := self._name(new), is_replaced=True)
        _require(file and not file.is_folder and not (replaced and replaced.is_folder) and _may_exist(target))
        self._now[source], self._now[target], self.changes = None, file, self.changes + 1
        return UNIT

    def temporary(self, affixes: Value) -> Value:
        _require({0, ord("/")}.isdisjoint(text_of(affixes)) and len(affixes) < _LONGEST_NAME)
        self._temporary.append(Unknown())
        self._now[self._name(self._temporary[-1])], self.changes = File(is_own=True), self.changes + 1
        return self._temporary[-1]

    def open_in(self, name: Value) -> Value:
        """The number of the channel, or -1 and a message."""
        if not isinstance(name, Unknown) and text_of(name) == NULL_DEVICE:
            self._readers[number := self._opened()] = _Reader(_NULL)
            return TUPLE, number, UNIT
        if (file := self._find(self._name(name))) is None:
            return TUPLE, -1, _error(name, _MISSING)
        self._readers[number := self._opened()] = _Reader(file)
        return TUPLE, number, UNIT

    def open_out(self, name: Value, create: bool, empty: bool, append: bool) -> Value:
        file = self._find(key := self._name(name), is_replaced=create and empty)
        if file is None and not (create and _may_exist(key)):
            return TUPLE, -1, _error(name, _MISSING)
        file = self._now[key] = file or File(is_own=True)
        if file.is_folder:
            return TUPLE, -1, _error(name, b"Is a directory")
        _require(all(each.file is not file for each in self._writers.values()))
        if empty:
            file.text, file.is_own, file.is_known, file.changes = [], True, True, file.changes + 1
        _require(append or not self._text(file))
        self._writers[number := self._opened()] = _Writer(file)
        return TUPLE, number, UNIT

    def write(self, number: int, text: Value) -> Value:
        if writer := self._writers.get(number):
            self.changes += 1
            writer.pending += () if isinstance(text, Unknown) else text[1:]
            # A full buffer is written at once, in parts that differ between versions.
            writer.file.is_known &= not isinstance(text, Unknown) and len(writer.pending) < _BUFFER
        return UNIT

    def flush(self, number: int) -> Value:
        if (writer := self._writers.get(number)) and writer.pending:
            self._text(writer.file).extend(writer.pending)
            writer.pending, writer.file.changes, self.changes = [], writer.file.changes + 1, self.changes + 1
        return UNIT

    def flush_all(self) -> Value:
        for number in self._writers:
            self.flush(number)
        return UNIT

    def close(self, number: int) -> Value:
        self.flush(number)
        self._writers.pop(number, None)
        self._readers.pop(number, None)
        return UNIT

    def is_open(self, number: int) -> bool:
        return number in self._readers

    def _reader(self, number: int) -> _Reader:
        """An entry point may have closed `stdin` under another name."""
        _require(self.is_open(number))
        return self._readers[number]

    def is_folder(self, number: int) -> bool:
        return self._reader(number).file.is_folder

    def is_own(self, number: int) -> bool:
        return self._reader(number).file.is_own

    def _unread(self, number: int) -> tuple[list[Value], int]:
        """The text and the position in it. A channel that has begun to read may or may not see later changes."""
        reader = self._reader(number)
        _require(reader.file.is_known and reader.changes_seen in (None, reader.file.changes))
        reader.changes_seen = reader.file.changes
        text = self._text(reader.file)
        _require(len(text) < _BUFFER)
        return text, reader.position

    def _advance(self, number: int, count: int) -> None:
        self._reader(number).position += count
        self.changes += bool(count)

    def take(self, number: int, most: int) -> Value:
        text, start = self._unread(number)
        part = text[start:] if most >= len(text) - start else text[start : start + index(most)]
        self._advance(number, len(part))
        return STRING, *part

    def rest(self, number: int) -> Value:
        return self.take(number, _BUFFER)

    def next(self, number: int) -> Value:
        _, *first = self.take(number, 1)
        return (SOME, *first) if first else (NONE,)

    def peek(self, number: int) -> Value:
        text, start = self._unread(number)
        return text[start] + 0 if start < len(text) else -1

    def line(self, number: int) -> Value:
        text, start = self._unread(number)
        if start >= len(text):
            return (NONE,)
        end = next((i for i in range(start, len(text)) if text[i] == ord("\n")), len(text))
        self._advance(number, min(end + 1, len(text)) - start)
        return SOME, (STRING, *text[start:end])

    def length(self, number: int) -> int:
        """The standard input may be a pipe, which has neither a length nor positions."""
        _require(number)
        return len(self._unread(number)[0])

    def position(self, number: int) -> int:
        _require(number)
        return self._reader(number).position

    def seek(self, number: int, position: int) -> Value:
        _require(0 <= position < _BUFFER and not self.is_folder(number) and self._reader(number).file is not _NULL)
        self._advance(number, index(position) - self.position(number))
        return UNIT


def _may_exist(name: Name) -> bool:
    return isinstance(name, int) or (name != b"" and b"\0" not in name)
