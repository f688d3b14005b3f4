"""Abbreviate the facts of a derivation, for those that are too long to read as SMT-LIB."""

from collections.abc import Sequence

from hflz_chc.smtlib.printer import print_fact, symbol
from hflz_chc.terms import Sort, Term

LEGEND = (
    "; [1: 5, else 0] is an array, a record {a: 1, ..} has only 0 and false in its other fields, and #1 names a value"
)

_LONGEST_VALUE = 16
_FEW_ARGUMENTS = 12


class Abridgement:
    """A long argument gets a name. `definitions` gathers the names that are new, each with its value."""

    def __init__(self, sorts: Sequence[Sort]) -> None:
        self._sorts = sorts
        self._names: dict[str, str] = {}
        self.definitions: list[str] = []

    def fact(self, fact: Term, premises: Sequence[tuple[str, Term]]) -> str:
        """One with many arguments shows only where it differs from a premise, if that is shorter."""
        if not fact.args:
            return print_fact(fact, self._sorts)
        name = symbol(fact.predicate.name)
        for number, premise in premises if len(fact.args) > _FEW_ARGUMENTS else ():
            if len(premise.args) == len(fact.args):
                changed = [i for i, each in enumerate(fact.args) if each is not premise.args[i]]
                if 3 * len(changed) < len(fact.args):
                    changes = ", ".join(f"x{i} = {self._argument(fact.args[i])}" for i in changed)
                    return f"({name} as in {number}{f', but {changes}' if changes else ''})"
        return f"({name} {' '.join(map(self._argument, fact.args))})"

    def _argument(self, value: Term) -> str:
        if len(text := self._value(value)) <= _LONGEST_VALUE:
            return text
        if text not in self._names:
            self._names[text] = f"#{len(self._names) + 1}"
            self.definitions.append(f"{self._names[text]} = {text}")
        return self._names[text]

    def _value(self, value: Term) -> str:
        entries: dict[Term, Term] = {}
        base = value
        while base.op == "store":
            base, index, element = base.args
            entries.setdefault(index, element)
        if base.op == "const-array":
            keys = [each for each in entries if entries[each] is not base.args[0]]
            keys.sort(key=lambda each: each.data if each.op == "const" else 0)
            shown = [f"{self._value(each)}: {self._value(entries[each])}" for each in keys]
            return f"[{', '.join([*shown, f'else {self._value(base.args[0])}'])}]"
        if _is_record(value):
            fields = zip(value.sort.constructors[0].fields, value.args, strict=True)
            shown = [f"{symbol(name)}: {self._value(each)}" for (name, _), each in fields if not _is_blank(each)]
            return "{" + ", ".join([*shown, *([".."] if len(shown) < len(value.args) else [])]) + "}"
        return print_fact(value, self._sorts)


def _is_record(value: Term) -> bool:
    return value.op == "construct" and bool(value.args) and value.sort.is_record


def _is_blank(value: Term) -> bool:
    if _is_record(value) or value.op == "const-array":
        return all(map(_is_blank, value.args))
    return value.op == "const" and not value.data
