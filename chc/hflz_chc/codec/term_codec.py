"""Terms that call functions, their variables and their definitions, as JSON data."""

from collections.abc import Iterable, Sequence
from typing import Any

from hflz_chc.smtlib.printer import print_sort, print_term
from hflz_chc.smtlib.term_reader import read_sort, read_term
from hflz_chc.terms import Function, Sort, Term, var
from hflz_chc.terms.conjectures import Conjecture, Definition


def encode_variables(variables: Iterable[Term]) -> list[list[str]]:
    return [[each.name, print_sort(each.sort)] for each in variables]


def encode_definitions(definitions: Iterable[Definition]) -> list[dict[str, Any]]:
    return [
        {
            "name": function.name,
            "parameters": encode_variables(parameters),
            "result": print_sort(function.result),
            "body": print_term(body, variables=parameters),
        }
        for function, parameters, body in definitions
    ]


class Decoder:
    """Damaged data raises `InputError`, or the built-in error of the access that fails."""

    def __init__(self, sorts: Iterable[Sort], functions: Iterable[Function] = ()) -> None:
        self._sorts, self._functions = list(sorts), list(functions)
        self._read_sorts: dict[str, Sort] = {}

    @staticmethod
    def of(conjecture: Conjecture) -> "Decoder":
        return Decoder(conjecture.sorts(), conjecture.functions())

    def sort(self, text: str) -> Sort:
        if text not in self._read_sorts:
            self._read_sorts[text] = read_sort(text, self._sorts)
        return self._read_sorts[text]

    def variables(self, data: Iterable[Sequence[str]]) -> tuple[Term, ...]:
        return tuple(var(str(name), self.sort(sort)) for name, sort in data)

    def text(self, text: str, variables: Iterable[Term] = ()) -> Term:
        """The inverse of `print_term`."""
        return read_term(text, variables, self._sorts, self._functions)

    def definitions(self, data: Sequence[dict[str, Any]]) -> list[Definition]:
        """Later terms may call them. Pass them through `conjecture`, which checks that they are well formed."""
        parameters = [self.variables(each["parameters"]) for each in data]
        functions = [
            Function(str(each["name"]), tuple(one.sort for one in own), self.sort(each["result"]))
            for each, own in zip(data, parameters, strict=True)
        ]
        self._functions = list(dict.fromkeys([*self._functions, *functions]))
        return [
            Definition(function, own, self.text(each["body"], own))
            for function, own, each in zip(functions, parameters, data, strict=True)
        ]
