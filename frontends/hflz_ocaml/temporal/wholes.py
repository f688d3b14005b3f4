"""Encode values of any type with an equality as the integers and Booleans that tell them apart."""

from collections.abc import Callable, Mapping

from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, Names, Sort, Term
from hflz_ocaml.ir.types import CHANNELS
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import numbered_text
from hflz_ocaml.temporal.probes import Form, Part, Probe, Route, Step, merged

_READINGS = {"int": [""], "bool": [""], "char": ["char"], "string": ["length", "text"]}
_READINGS |= {name: ["channel"] for name in CHANNELS}


class Whole:
    """`read` gives the term for a probe of the value, which likely has that sort."""

    def __init__(self, form: Form, read: Callable[[Probe, Sort], Term]) -> None:
        self.form, self.read = form, read

    def as_term(self, sort: Sort) -> Term | None:
        """The value, if it can have this sort. It does from now on."""
        wanted: Form = {(): str(sort).lower()}
        self.form = self.form or wanted
        return self.read(Probe(0), sort) if self.form == wanted else None

    def leaves(self, route: Route, part: Part) -> list[Term]:
        if isinstance(part, str):
            sort = BOOL if part == "bool" else INT
            return [self.read(Probe(0, route, reading=each), sort) for each in _READINGS[part]]
        return [self.read(Probe(0, route, each), BOOL) for each in part if len(part) > 1]

    def _has(self, route: Route) -> Term:
        """Whether it has each constructor on the way."""
        choices = [i for i in range(len(route)) if len(self.form[route[:i]]) > 1]
        return terms.and_([self.read(Probe(0, route[:i], route[i].name), BOOL) for i in choices])

    def equals(self, other: "Whole") -> Term:
        """Each learns of the other's type."""
        self.form = other.form = merged(self.form, other.form)
        return terms.and_(
            [
                terms.implies(self._has(route), terms.all_equal(self.leaves(route, part), other.leaves(route, part)))
                for route, part in self.form.items()
            ]
        )


def of_term(term: Term) -> Whole:
    return Whole({(): "bool" if term.sort is BOOL else "int"}, lambda probe, sort: term)


class Quantified(Whole):
    """Its type comes from its uses, unless the `written` one is basic. Any values of its `variables` make a value.

    That may be a string or a channel that no run has, which stands for all such.
    """

    def __init__(self, name: str, written: str, names: Names) -> None:
        super().__init__({(): written} if written in _READINGS else {}, self._read)
        self.name, self._names = name, names
        self.variables: dict[tuple[Route, str], Term] = {}
        self.leaves((), self.form.get((), ()))

    def _variable(self, route: Route, reading: str, sort: Sort) -> Term:
        if (route, reading) not in self.variables:
            words = [self.name.replace("'", "_"), *[each.name for each in route if each.name.isalnum()]]
            if reading in ("length", "case"):
                words.append(reading)
            self.variables[route, reading] = self._names.variable("_".join(words), sort)
        return self.variables[route, reading]

    def _read(self, probe: Probe, sort: Sort) -> Term:
        if isinstance(probe.test, str):
            names, case = self.form[probe.steps], self._variable(probe.steps, "case", INT)
            position = terms.num(names.index(probe.test))
            above = terms.TRUE if probe.test == names[0] else terms.ge(case, position)
            return terms.and_([above, terms.TRUE if probe.test == names[-1] else terms.le(case, position)])
        variable = self._variable(probe.steps, probe.reading, sort)
        if probe.reading != "char":
            return variable
        return terms.ite(terms.between(0, variable, 255), variable, terms.num(0))

    def shown(self, values: Mapping[Term, Term], route: Route = ()) -> str:
        if not (part := self.form.get(route)):
            return "_"
        known = [each.data for each in terms.substitute_all(self.leaves(route, part), values)]
        if isinstance(part, str):
            return _leaf(part, known)
        name = part[known.index(True) if known else 0]
        steps: list[Step] = [each[-1] for each in self.form if each and each[:-1] == route]
        is_record = not name and any(each.name for each in steps)
        items = [
            (f"{each.name} = " if is_record else "") + self.shown(values, (*route, each))
            for each in steps
            if is_record or each.name == name
        ]
        if is_record:
            return f"{{{'; '.join(items)}}}"
        is_bare = name and (not items or (len(items) == 1 and (items[0].isalnum() or items[0][0] in "\"'({<")))
        return " ".join([name, *items]) if is_bare else f"{name} ({', '.join(items)})".strip()


def channel(number: int) -> str:
    return ("stdin", "stdout", "stderr")[number] if 0 <= number <= 2 else f"<channel {number}>"


def _leaf(type: str, numbers: list[int]) -> str:
    if type == "string":
        text = numbered_text(numbers[1])
        return quoted(text, '"') if text is not None and len(text) == numbers[0] else "<any other string>"
    if type == "char":
        return quoted(bytes(numbers), "'")
    return channel(numbers[0]) if type in CHANNELS else str(numbers[0]).lower()
