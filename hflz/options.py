"""The options of a front end are text, so that a certificate can store them."""

from collections.abc import Mapping

FLAG = "true"
"""The value of a flag that is set."""


def option_texts(options: Mapping[str, str | bool | None]) -> dict[str, str]:
    """Leaves out those that are not set."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    return {name: FLAG if value is True else str(value) for name, value in given.items()}
