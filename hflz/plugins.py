"""Front ends and back ends that installed packages register."""

from typing import Any


def registered(group: str) -> list[Any]:
    from importlib.metadata import entry_points  # It takes 20 ms to import, which a formula file need not pay.

    return [entry.load() for entry in sorted(entry_points(group=group), key=lambda entry: entry.name)]
