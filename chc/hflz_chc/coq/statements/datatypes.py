"""Datatypes as inductive types, with their testers, selectors and tests of equality, each declared on first use."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from hflz_chc.coq.statements.errors import Untranslatable
from hflz_chc.coq.statements.names import comment
from hflz_chc.terms import BOOL, INT, Sort

if TYPE_CHECKING:
    from hflz_chc.coq.statements.document import Document


_ANY_SORT = """\
(* An uninterpreted sort is any set that has an element and a test of equality. [Qed] hides which one it is, so no
   proof can depend on it. *)
Record any'sort := any'made
  { any'values : Set; any'example : any'values; any'eq_dec : forall x'0 y'0 : any'values, {x'0 = y'0} + {x'0 <> y'0} }.
"""


class Datatypes:
    def __init__(self, document: "Document") -> None:
        self._document = document
        self._names: dict[Sort, str] = {}
        self._constructors: dict[tuple[Sort, str], str] = {}
        self._testers: dict[tuple[Sort, str], str] = {}
        self._selectors: dict[tuple[Sort, str, int], str] = {}
        self._deciders: dict[Sort, str] = {}
        self._sizes: dict[Sort, str] = {}
        self._packages: dict[Sort, str] = {}
        self.uninterpreted: Literal["refused", "hidden", "numbered"] = "refused"
        """What becomes of an uninterpreted sort. A hidden one stands for any sort, and a numbered one is an example."""

    def is_hidden(self, sort: Sort) -> bool:
        return sort.is_opaque and self.uninterpreted == "hidden"

    def name(self, sort: Sort) -> str:
        if sort not in self._names:
            if self.is_hidden(sort):
                self._hide(sort)
            else:
                self._declare(self._group(sort))
        return self._names[sort]

    def _group(self, sort: Sort) -> list[Sort]:
        return [each for each in sort.siblings if not self.is_hidden(each)]

    def _hide(self, sort: Sort) -> None:
        document = self._document
        name = self._names[sort] = document.fresh(sort.name)
        package = self._packages[sort] = document.fresh(f"{name}_hidden")
        decider = self._deciders[sort] = document.fresh(f"{name}_eq_dec")
        document.need(_ANY_SORT)
        document.add(
            f"Definition {package} : any'sort. Proof. exact (any'made Z 0 Z.eq_dec). Qed.\n"
            f"Definition {name} : Set := any'values {package}.\n"
            f"Definition {decider} : forall x'0 y'0 : {name}, {{x'0 = y'0}} + {{x'0 <> y'0}} := any'eq_dec {package}.\n"
            f"#[local] Hint Resolve {decider} : arith."
        )

    def _declare(self, group: list[Sort]) -> None:
        document = self._document
        for sort in group:
            if sort.is_opaque and self.uninterpreted == "refused":
                raise Untranslatable(f"the uninterpreted sort {sort} has no translation to Coq")
            if any(field.kind == "Array" for each in sort.constructors for _, field in each.fields):
                raise Untranslatable(f"an array inside the datatype {sort} has no translation to Coq")
        for sort in group:
            self._names[sort] = document.fresh(sort.name)
            for each in sort.constructors:
                self._constructors[sort, each.name] = document.fresh(each.name)
        blocks = []
        for sort in group:
            lines = [f"{self._names[sort]} : Set :="]
            for name, fields in sort.constructors:
                types = [*[document.sort(field) for _, field in fields], self._names[sort]]
                lines.append(f"| {self._constructors[sort, name]} : {' -> '.join(types)}")
            blocks.append("\n".join(lines))
        document.add("Inductive " + "\nwith ".join(blocks) + ".")
        self.decider(group[0])

    def constructor(self, sort: Sort, name: str) -> str:
        self.name(sort)
        return self._constructors[sort, name]

    def _match(self, sort: Sort, name: str, position: int | None, then: str, otherwise: str) -> str:
        holes = ["y'0" if i == position else "_" for i in range(len(sort.constructor(name).fields))]
        rest = f" | _ => {otherwise}" if len(sort.constructors) > 1 else ""
        return f"match x'0 with {' '.join([self.constructor(sort, name), *holes])} => {then}{rest} end"

    def _define(self, name: str, sort: Sort, result: Sort, body: str) -> None:
        signature = f"{name} (x'0 : {self.name(sort)}) : {self._document.sort(result)}"
        self._document.add(f"Definition {signature} := {body}.\n#[local] Hint Unfold {name} : arith.")

    def tester(self, sort: Sort, name: str) -> str:
        if (sort, name) not in self._testers:
            found = self._testers[sort, name] = self._document.fresh(f"is_{self.constructor(sort, name)}")
            self._define(found, sort, BOOL, self._match(sort, name, None, "true", "false"))
        return self._testers[sort, name]

    def selector(self, sort: Sort, name: str, position: int) -> str:
        if (sort, name, position) not in self._selectors:
            document, owner = self._document, self.name(sort)
            label, result = sort.constructor(name).fields[position]
            found = self._selectors[sort, name, position] = document.fresh(label)
            other = document.fresh(f"{found}_elsewhere")
            if len(sort.constructors) > 1:
                document.add(
                    comment(f"What [{found}] yields on another constructor is hidden, so no proof can depend on it.")
                    + f"\nDefinition {other} (x'0 : {owner}) : {document.sort(result)}."
                    + f" Proof. exact {self.example(result)}. Qed."
                )
            self._define(found, sort, result, self._match(sort, name, position, "y'0", f"{other} x'0"))
        return self._selectors[sort, name, position]

    def decider(self, sort: Sort) -> str:
        """A function of type `forall x y, {x = y} + {x <> y}`, which computes."""
        if not sort.group:
            return "Z.eq_dec" if sort is INT else "Bool.bool_dec"
        self.name(sort)
        if sort not in self._deciders:
            group = self._group(sort)
            self._deciders |= {each: self._document.fresh(f"{self.name(each)}_eq_dec") for each in group}
            fields = [field for each in group for _, fields in each.constructors for _, field in fields]
            known = dict.fromkeys(self.decider(field) for field in fields if field not in group)
            tactic = "decide equality" + (f"; first [ {' | '.join(f'apply {x}' for x in known)} ]" if known else "")
            goals = [f"{self._deciders[x]} (x'0 y'0 : {self.name(x)}) : {{x'0 = y'0}} + {{x'0 <> y'0}}" for x in group]
            head = "Definition " if len(group) == 1 else "Fixpoint "
            hint = f"#[local] Hint Resolve {' '.join(self._deciders[x] for x in group)} : arith."
            self._document.add(head + "\nwith ".join(goals) + f".\nProof. all: {tactic}. Defined.\n{hint}")
        return self._deciders[sort]

    def size(self, sort: Sort) -> str:
        """A function to `nat` that counts constructors."""
        if sort not in self._sizes:
            group = self._group(sort)
            self._sizes |= {each: self._document.fresh(f"{self.name(each)}_size") for each in group}
            blocks = []
            for each in group:
                lines = [f"{self._sizes[each]} (x'0 : {self.name(each)}) {{struct x'0}} : nat :=", "match x'0 with"]
                for name, fields in each.constructors:
                    parts = [(f"y'{i}", field) for i, (_, field) in enumerate(fields)]
                    pattern = " ".join([self.constructor(each, name), *[part for part, _ in parts]])
                    lines.append(f"| {pattern} => {self.total(parts)}")
                blocks.append("\n  ".join([*lines, "end"]))
            self._document.add("Fixpoint " + "\nwith ".join(blocks) + ".")
        return self._sizes[sort]

    def total(self, fields: Sequence[tuple[str, Sort]]) -> str:
        """The size of a value with these fields."""
        sizes = [f"{self.size(sort)} {name}" for name, sort in fields if sort.group and not sort.is_opaque]
        return f"S ({' + '.join(sizes) or '0'})%nat"

    def example(self, sort: Sort) -> str:
        """Some value of any sort that has a translation."""
        found = self._example(sort, frozenset())
        assert found is not None
        return found

    def _example(self, sort: Sort, above: frozenset[Sort]) -> str | None:
        if sort.kind == "Array":
            self._document.sort(sort)
            return f"(constant {self.example(sort.args[1])})"
        if self.is_hidden(sort) and self.name(sort):
            return f"(any'example {self._packages[sort]})"
        if not sort.group:
            return "0" if self._document.sort(sort) == "Z" else "false"
        for name, fields in () if sort in above else sort.constructors:
            parts = [self._example(field, above | {sort}) for _, field in fields]
            if None not in parts:
                text = " ".join([self.constructor(sort, name), *map(str, parts)])
                return f"({text})" if parts else text
        return None
