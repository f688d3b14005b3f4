"""The declarations that rule runs out. A model can be read without some of them, to find which ones contradict."""

from collections.abc import Collection
from typing import NamedTuple

from hflz_chc.support.source import Source


class Condition(NamedTuple):
    """`offset` is in the model's file, and `None` for a condition that an option gives."""

    place: str
    text: str
    offset: int | None = None


class Conditions:
    """Lists them in `kept` as the reader meets them."""

    def __init__(self, source: Source, omitted: Collection[Condition]) -> None:
        self._source, self._omitted = source, omitted
        self._kept: dict[Condition, None] = {}

    def keeps(self, offset: int, text: str) -> bool:
        return self._keeps(Condition(self._source.place(offset), text, offset))

    def keeps_option(self, option: str, text: str) -> bool:
        return self._keeps(Condition(f"--{option}", text))

    def _keeps(self, condition: Condition) -> bool:
        if condition not in self._omitted:
            self._kept[condition] = None
        return condition in self._kept

    @property
    def kept(self) -> list[Condition]:
        """In the order of the file, and then those of the options."""
        return sorted(self._kept, key=lambda each: len(self._source.text) if each.offset is None else each.offset)
