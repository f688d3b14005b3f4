"""Convert the options of a front end to and from text, so that a certificate can store them."""

from collections.abc import Mapping

from hflz_chc.support.source import InputError

FLAG = "true"
"""The value of a flag that is set."""


def option_texts(options: Mapping[str, object]) -> dict[str, str]:
    """Leaves out those that are not set. A list gives a line an item, and a mapping a line `key=value` an item."""
    return {name: _text(value) for name, value in options.items() if value is not None and value is not False}


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return "\n".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(_text(item).replace("\n", " ") for item in value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def whole_number(options: Mapping[str, str], name: str, least: int) -> int:
    """The value of a numeric option, which is `least` if it is not given."""
    text = options.get(name, str(least))
    if not text.isdecimal() or int(text) < least:
        raise InputError(f"--{name} takes a whole number from {least} up, not '{text}'")
    return int(text)
