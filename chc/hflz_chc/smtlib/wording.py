"""Print terms about a script's functions as its author would write them: with its names, its lambdas and its sorts."""

from collections.abc import Sequence

from hflz_chc.smtlib.layout import Layout
from hflz_chc.smtlib.posing import Posed
from hflz_chc.smtlib.printer import print_variable
from hflz_chc.smtlib.spelling import Rename, ScriptSpelling
from hflz_chc.smtlib.symbols import symbol
from hflz_chc.terms import (
    Function,
    Names,
    Sort,
    Term,
    and_,
    eq,
    free_variables,
    ite,
    not_,
    or_,
    rewrite,
    substitute,
    var,
)
from hflz_chc.terms.conjectures import Definition


class _OwnSpelling(ScriptSpelling):
    """TIP's dialect leaves out the sorts that the arguments determine."""

    def __init__(self, posed: Posed) -> None:
        super().__init__(posed.signature.datatypes)
        self._symbols, self._is_tip = posed.signature.symbols, posed.is_prove
        self.has_arrows = "=>" in posed.signature.sorts
        self.selection = "@" if self.has_arrows else "select"

    def sort(self, sort: Sort) -> str:
        return super().sort(sort).replace("(Array ", "(=> ") if self.has_arrows else super().sort(sort)

    def function(self, function: Function) -> str:
        name, types = self._symbols.get(function, (function.name, ()))
        shown = " ".join(map(self.sort, function.sorts)).replace("(", "( ").replace(")", " )")
        if all(f" {self.sort(each).replace('(', '( ').replace(')', ' )')} " in f" {shown} " for each in types):
            return symbol(name)
        return f"(_ {symbol(name)} {' '.join(map(self.sort, types))})"

    def _is_ambiguous(self, term: Term) -> bool:
        is_determined = len(term.sort.constructors) == 1 or term.sort in [arg.sort for arg in term.args]
        return super()._is_ambiguous(term) and not (self._is_tip and term.args and is_determined)

    def tester(self, sort: Sort, constructor: str, note: Rename) -> str:
        return f"(_ is {note(symbol(constructor))})" if self._is_tip else super().tester(sort, constructor, note)


class Wording:
    """`elements` gathers the values of uninterpreted sorts that it has named."""

    def __init__(self, posed: Posed) -> None:
        self._lambdas, self._copies = posed.signature.lambdas, posed.specialiser.copies
        self.spelling = _OwnSpelling(posed)
        self.elements: dict[Term, None] = {}
        self._names = Names()

    def term(self, term: Term) -> str:
        texts: dict[str, str] = {}
        shown = rewrite(self._with_lambdas(term), lambda part: self._stand_in(part, texts))
        layout = Layout(self.spelling, [shown])
        text = layout.close(layout.text(shown))
        for token, written in reversed(texts.items()):
            text = text.replace(token, written)
        return text

    def _with_lambdas(self, term: Term) -> Term:
        return rewrite(term, lambda part: self._copies[part.data].at(part.args) if part.data in self._copies else part)

    def _stand_in(self, part: Term, texts: dict[str, str]) -> Term:
        """A variable for what the layout cannot write. `texts` gains what is to replace it."""
        if part.op == "construct" and part.sort.is_opaque and part.args[0].op == "const":
            self.elements[element := var(f"{part.data}!{part.args[0].data}", part.sort)] = None
            return element
        if part.op != "call" or part.function not in self._lambdas:
            return part
        (*captured, own), body = self._lambdas[part.function]
        bound = Names(each.name for each in free_variables(part)).variable(own.name, own.sort)
        body = substitute(body, {own: bound, **dict(zip(captured, part.args, strict=True))})
        stand_in = self._names.variable("a lambda", part.sort)
        texts[print_variable(stand_in)] = f"(lambda {self.binders([bound])} {self.term(body)})"
        return stand_in

    def value(self, value: Term) -> str:
        """A function is a lambda, in a script that has those."""
        if not self.spelling.has_arrows or value.op not in ("store", "const-array"):
            return self.term(value)
        argument = self._names.variable("x", value.sort.args[0])
        entries = []
        while value.op == "store":
            value, index, element = value.args
            entries.append((eq(argument, index), element))
        body = value.args[0]
        for condition, element in reversed(entries):
            body = ite(condition, element, body)
        return f"(lambda {self.binders([argument])} {self.term(body)})"

    def binders(self, variables: Sequence[Term]) -> str:
        return f"({' '.join(f'({print_variable(each)} {self.spelling.sort(each.sort)})' for each in variables)})"

    def formula(self, formula: Term) -> str:
        """Closed, and with the negative literals of a disjunction as premises."""
        literals = formula.args if formula.op == "or" else [formula]
        premises = [each for each in literals if each.op == "not"][: len(literals) - 1]
        text = self.term(or_([each for each in literals if each not in premises]))
        if premises:
            text = f"(=> {self.term(and_(map(not_, premises)))} {text})"
        return f"(forall {self.binders(variables)} {text})" if (variables := free_variables(formula)) else text

    def header(self, definition: Definition) -> str:
        function, parameters, body = definition
        return f"{self.spelling.function(function)} {self.binders(parameters)} {self.spelling.sort(body.sort)}"

    def definitions(self, group: Sequence[Definition], is_recursive: bool) -> str:
        """The command that defines them together."""
        if len(group) == 1:
            return f"(define-fun{'-rec' if is_recursive else ''} {self.header(group[0])} {self.term(group[0].body)})"
        headers, bodies = " ".join(f"({self.header(each)})" for each in group), [self.term(each.body) for each in group]
        return f"(define-funs-rec ({headers}) ({' '.join(bodies)}))"
