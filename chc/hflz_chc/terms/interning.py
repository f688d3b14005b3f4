"""Hash-consing: structurally equal values are one object, so equality and hashing take constant time."""

import threading
from collections.abc import Hashable
from typing import Any, NoReturn, Self
from weakref import WeakValueDictionary

_table: WeakValueDictionary[object, Any] = WeakValueDictionary()
_lock = threading.RLock()


class Interned:
    """A subclass sets its fields in `_fill`, which runs once for each distinct tuple of arguments."""

    __slots__ = ("__weakref__",)

    def _fill(self, *fields: Any) -> None:
        raise NotImplementedError

    @classmethod
    def intern(cls, *fields: Hashable) -> Self:
        key = (cls, fields)
        value: Self | None = _table.get(key)
        if value is not None:
            return value
        value = cls()
        value._fill(*fields)
        with _lock:
            winner: Self = _table.setdefault(key, value)
        return winner

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled: send its text instead")
