"""The options and the information that a script sets and gets."""

from collections.abc import Collection, Mapping, Sequence

from hflz.version import VERSION
from hflz_chc.smtlib.expressions import Expression
from hflz_chc.support.source import InputError, Mistake

_NO_TIMEOUT = str(2**32 - 1)
_SWITCHES = """dump-models global-declarations interactive-mode print-success produce-assertions produce-assignments
    produce-proofs produce-unsat-assumptions produce-unsat-cores smtlib2-compliant fp.print-answer
    fp.print-certificate"""
_DEFAULTS = {
    **dict.fromkeys(_SWITCHES.split(), "false"),
    **dict.fromkeys(["produce-models", "model", "auto-config"], "true"),
    **dict.fromkeys(["random-seed", "reproducible-resource-limit", "rlimit", "verbosity"], "0"),
    "timeout": _NO_TIMEOUT,
    "regular-output-channel": "stdout",
    "diagnostic-output-channel": "stderr",
}
_ALIASES = {"global-decls": "global-declarations"}
_INFO = {
    ":name": '"hflz"',
    ":version": f'"{VERSION}"',
    ":authors": '"the hflz developers"',
    ":error-behavior": "continued-execution",
    ":status": "unknown",
}


class Settings:
    """Starts from the options `model` and `set_option` of the front end."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self._values, self._info = dict(_DEFAULTS), dict(_INFO)
        self.logic = ""
        self._values["dump-models"] = options.get("model", "false")
        for each in options.get("set_option", "").splitlines():
            name, _, value = each.partition("=")
            if _key(name) == "global-declarations":
                raise InputError(f"the option {name} changes what a script means, so the script has to set it")
            try:
                self._set(_key(name), Expression(value or "true", 0, ()))
            except Mistake as mistake:
                raise InputError(f"the option {name}: {mistake.message}") from None

    def is_on(self, name: str) -> bool:
        return self._values[name] == "true"

    @property
    def seconds(self) -> float | None:
        milliseconds = int(self._values["timeout"])
        return milliseconds / 1000 if 0 < milliseconds < int(_NO_TIMEOUT) else None

    @property
    def explains(self) -> Collection[bool]:
        return [True] if self.is_on("dump-models") else []

    def run(self, command: Expression) -> bool:
        """Carry out `set-option`, `set-info` or `set-logic`. False if it names something unknown."""
        if command.head == "set-option":
            _, keyword, *value = command.listed("(set-option :keyword value)", least=2)
            return bool(value) and self._set(_key(keyword.text), value[0])
        if command.head == "set-logic":
            self.logic = self.logic or command.items[-1].text
        if [each.text for each in command.items[:2]] == ["set-info", ":status"]:
            self._info[":status"] = command.items[-1].text
        return True

    def _set(self, name: str, value: Expression) -> bool:
        default = _DEFAULTS.get(name, "")
        if default in ("true", "false"):
            _truth(value)
        elif default.isdigit():
            value.numeral()
        elif name == "regular-output-channel":
            return value.text == '"stdout"'
        elif not default and "." not in name:  # The options of Z3's modules tune engines, and are only remembered.
            return False
        self._values[name] = value.text.strip('"')
        if name == "smtlib2-compliant":
            self._values["print-success"] = value.text
        return True

    def option(self, keyword: Expression) -> str:
        return self._values.get(_key(keyword.text), "unsupported")

    def info(self, keyword: Expression, depth: int) -> str:
        value = str(depth) if keyword.text == ":assertion-stack-levels" else self._info.get(keyword.text)
        return "unsupported" if value is None else f"({keyword.text} {value})"


def query_explains(settings: Settings, options: Sequence[Expression]) -> Collection[bool]:
    """As `ScriptGoal.explains`, for a query with these keywords and values. Its answer is a derivation."""
    given = {_key(keyword.text): value for keyword, value in zip(options[::2], options[1::2], strict=False)}
    certificate, answer = (
        _truth(given[name]) if name in given else settings.is_on(f"fp.{name}")
        for name in ("print-certificate", "print-answer")
    )
    return [True, False] if certificate or settings.is_on("dump-models") else ([False] if answer else [])


def _key(name: str) -> str:
    """Z3 takes `-` and `_` for the same, and ignores case."""
    key = name.removeprefix(":").lower().replace("_", "-")
    return _ALIASES.get(key, key)


def _truth(value: Expression) -> bool:
    if value.text not in ("true", "false"):
        raise value.expected("true or false")
    return value.text == "true"
