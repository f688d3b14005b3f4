"""Elaborate S-expressions to sort-checked terms. Predicates may occur anywhere in the result. See NOTE(depth)."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, product

from hflz_chc import terms
from hflz_chc.smtlib.expressions import Expression
from hflz_chc.smtlib.operators import (
    OPERATORS,
    Misuse,
    Operator,
    application,
    common_sort,
    converted,
    fits,
    indexed,
    signed_sum,
    updated,
)
from hflz_chc.smtlib.signature import Deferred, Function, Signature, width
from hflz_chc.smtlib.symbols import KEYWORDS, unquoted
from hflz_chc.terms import BOOL, FALSE, REAL, TRUE, Names, Sort, Term

Hidden = dict[str, Term | None]
"""What some names meant before they were bound."""

_LITERAL = re.compile(r"(-?[0-9]+)|(-?[0-9]+\.[0-9]*)|#x([0-9a-fA-F]+)|#b([01]+)")
_MOST_READINGS = 1000
_AMBIGUOUS = "is ambiguous here: give its sort with (as name sort)"


class Elaborator:
    """Reads terms in which the variables `free`, by the text of their symbols, may occur.

    A term with type parameters is read late, with `types` for them, and so is one that is `:named`. It sees only the
    functions that were declared by the `date` at which it was written.
    """

    def __init__(
        self,
        signature: Signature,
        free: Mapping[str, Sequence[Term]],
        types: Mapping[str, Sort] = {},
        date: int | None = None,
    ) -> None:
        self._signature, self._free, self._types, self._date = signature, free, types, date
        self._locals: dict[str, Term] = {}
        self._literals = {"true": TRUE, "false": FALSE}
        self._in_scope = {variable.name for variables in free.values() for variable in variables}
        """The names of the variables that a value in `_locals` may contain, which a new binder must not capture."""
        self._names = Names()
        self._labelled: dict[str, Term | None] = {}
        """The terms of the labels that were used. One that is being read has `None`."""

    def sort(self, expression: Expression) -> Sort:
        return self._signature.sort(expression, self._types)

    def term(self, expression: Expression) -> Term:
        if expression.text != "(":
            return self._locals.get(expression.text) or self._constant(expression)
        head = expression.listed("a term", least=1)[0]
        name = head.text
        if name in KEYWORDS:
            return self._special(expression)
        operands = expression.items[1:]
        if name not in self._signature.functions:
            if name in ("+", "-"):
                return self._sum(expression)
            if name in ("and", "or", "=>"):
                operands = self.flattened(name, operands)
        try:
            if self._signature.constructors and any(self._readings(each) for each in operands if not each.items):
                return self._disambiguated(head, operands)
            return self.applied(head, [self.term(operand) for operand in operands])
        except Misuse as misuse:
            raise _located(misuse, head, operands) from None

    def applied(self, head: Expression, args: Sequence[Term]) -> Term:
        """A function at arguments that have been read. Raises `Misuse` if they do not fit."""
        return self._operator(head, args)(args)

    def _readings(self, operand: Expression) -> list[Term]:
        """Those of a bare constructor such as `nil`, if it belongs to several instances."""
        text = operand.text
        if text not in self._signature.generic_constructors or text in self._locals or text in self._free:
            return []
        functions = [each for each in self._signature.constructors.get(text, ()) if not each.params]
        return [each.build([]) for each in functions] if len(functions) > 1 else []

    def _disambiguated(self, head: Expression, operands: Sequence[Expression]) -> Term:
        """An application of which only one reading may be well sorted."""
        choices = [self._readings(operand) or [self.term(operand)] for operand in operands]
        readings = list(islice(product(*choices), _MOST_READINGS + 1))
        found: list[Term] = []
        for args in readings if len(readings) <= _MOST_READINGS else ():
            with suppress(Misuse):
                found.append(self._operator(head, args, infers=False)(args))
        if len(set(found)) != 1:
            unclear = next(operand for operand, each in zip(operands, choices, strict=True) if len(each) > 1)
            raise unclear.error(f"{unclear.text} {_AMBIGUOUS}")
        return found[0]

    def sorted_term(self, expression: Expression, sort: Sort = BOOL) -> Term:
        term = next((each for each in self._readings(expression) if each.sort is sort), None) or self.term(expression)
        if not fits(term.sort, sort):
            raise expression.error(f"expected a term of sort {sort}, found one of sort {term.sort}")
        return term if term.sort is sort else terms.to_real(term)

    @staticmethod
    def flattened(name: str, operands: Sequence[Expression]) -> list[Expression]:
        """The operands of nested `and`, `or` or `=>`: building the inner terms would take quadratic time."""
        flat: list[Expression] = []
        stack = list(reversed(operands))
        while stack:
            operand = stack.pop()
            if operand.head == name and (name != "=>" or (flat and not stack and len(operand.items) > 2)):
                stack += operand.items[:0:-1]
            else:
                flat.append(operand)
        return flat

    def bind_variables(self, declarations: Expression) -> tuple[list[Term], Hidden]:
        """Bring a list of sorted variables into scope."""
        pairs = [each.listed("(variable sort)", 2) for each in declarations.listed("a list of (variable sort)")]
        variables = [self._variable(written.name("a variable"), self.sort(sort)) for written, sort in pairs]
        return variables, self._bind([pair[0] for pair in pairs], variables)

    def _variable(self, stem: str, sort: Sort) -> Term:
        name = stem
        while name in self._in_scope:
            name = self._names.fresh(stem)
        self._in_scope.add(name)
        return terms.var(name, sort)

    def bind_values(self, bindings: Expression) -> Hidden:
        """Bring the bindings of a `let` into scope, all at once."""
        pairs = [each.listed("(name term)", 2) for each in bindings.listed("a list of (name term)")]
        return self._bind([pair[0] for pair in pairs], [self.term(pair[1]) for pair in pairs])

    def _bind(self, names: Sequence[Expression], values: Sequence[Term]) -> Hidden:
        hidden: Hidden = {}
        for name, value in zip(names, values, strict=True):
            if name.symbol("a name") in hidden:
                raise name.error(f"{name.text} is bound twice in one list")
            hidden[name.text] = self._locals.get(name.text)
            self._locals[name.text] = value
        return hidden

    def _within(self, hidden: Hidden, body: Expression, sort: Sort | None = None) -> Term:
        """Read `body`, and end the scope that hid these names."""
        term = self.term(body) if sort is None else self.sorted_term(body, sort)
        for name, value in hidden.items():
            if value is None:
                del self._locals[name]
            else:
                self._locals[name] = value
        return term

    def _constant(self, token: Expression) -> Term:
        text = token.text
        if text in self._literals:
            return self._literals[text]
        if text in self._free:
            if len(self._free[text]) > 1:
                raise token.error(f"several variables are called {text}: write (as {text} sort)")
            return self._free[text][0]
        if text not in self._signature.functions and (literal := _literal(text)):
            self._literals[text] = literal
            return literal
        if text in self._signature.labels and not _fitting(self._declared(text), []):
            return self._label(token)
        if text[0] == '"':
            raise token.error("strings are not supported")
        if token.symbol("a term") in ("+", "-", "and", "or"):
            raise token.error(f"{text} needs arguments")
        try:
            return self._operator(token, [])([])
        except Misuse as misuse:
            raise _located(misuse, token, []) from None

    def annotated(self, expression: Expression) -> tuple[Expression, str | None]:
        """The term in `(! term attributes)`, and its `:named` name, by which later terms can refer to it."""
        _, term, *attributes = expression.listed("(! term :attribute ...)", least=2)
        name = None
        for position, attribute in enumerate(attributes):
            before = attributes[position - 1].text if position else ""
            if before == ":named":
                name = attribute.name("a name")
                self.label(attribute.text, term)
            elif attribute.text[0] != ":" and not before.startswith(":"):
                raise attribute.expected("an attribute such as :named")
        return term, name

    def label(self, text: str, term: Expression) -> None:
        known = self._signature.labels.get(text, ())
        if all(each.body is not term for each in known):
            date = self._signature.date if self._date is None else self._date
            self._signature.labels[text] = (*known[:1], Deferred(term, dict(self._locals), date))

    def _label(self, token: Expression) -> Term:
        text = token.text
        label, *others = self._signature.labels[text]
        if others:
            raise token.error(f"several terms are named {text}")
        if text not in self._labelled:
            self._labelled[text] = None
            inner = Elaborator(self._signature, self._free, self._types, label.date)
            inner._locals, inner._labelled = dict(label.scope), self._labelled
            inner._in_scope.update(each.name for each in terms.free_variables(*label.scope.values()))
            self._labelled[text] = inner.term(label.body)
        if (term := self._labelled[text]) is None:
            raise token.error(f"{text} is used inside the term that it names")
        if terms.free_variables(term):
            raise token.error(f"the term named {text} has a free variable, so its name cannot be used")
        return term

    def _sum(self, expression: Expression) -> Term:
        signs, operands = [], []
        stack = [(1, expression)]
        while stack:
            sign, part = stack.pop()
            name = part.head
            if name not in ("+", "-") or name in self._signature.functions:
                signs.append(sign)
                operands.append(part)
            elif len(part.items) == 1:
                raise part.error(f"{name} needs arguments")
            else:
                later = sign if name == "+" else -sign
                stack += [(later, operand) for operand in part.items[:1:-1]]
                stack.append((later if len(part.items) == 2 else sign, part.items[1]))
        try:
            return signed_sum(signs, [self.term(operand) for operand in operands])
        except Misuse as misuse:
            raise _located(misuse, expression.items[0], operands) from None

    def _operator(self, head: Expression, args: Sequence[Term], infers: bool = True) -> Operator:
        """What `head` means for these arguments. A declared function that fits them hides a built-in one.

        If it `infers`, a constructor may be that of an instance which the script has not yet mentioned.
        """
        name = head.text
        declared = self._declared(name)
        if infers and name in self._signature.generic_constructors and not _fitting(declared, args):
            self._signature.infer(head, [arg.sort for arg in args])
            declared = self._declared(name)
        if name in self._signature.generics and self._sees(name):
            declared = self._instances(head, args)
        if name in OPERATORS and not (declared and _fitting(declared, args)):
            return OPERATORS[name]
        if name == "(":
            return self._compound_operator(head, args)
        if name in self._locals or (name in self._free and not declared):
            raise head.error(f"{name} is a variable here, and cannot be applied")
        if name in ("+", "-") and not _fitting(declared, args):
            signs = [1 if name == "+" or (position == 0 and len(args) > 1) else -1 for position in range(len(args))]
            return lambda operands: signed_sum(signs, operands)
        if not declared and unquoted(name).startswith("is-"):
            tested = name.removeprefix("is-")
            declared = self._signature.testers.get(tested) or self._signature.testers.get(f"|{tested}|", ())
        if not declared and name in self._signature.generic_constructors:
            raise Misuse("is unknown, or has an unknown sort here: write (as name sort)")
        if not declared and name == "@":
            return application
        if not declared:
            raise head.error(f"unknown {'function' if args else 'symbol'} {head.symbol('a function')}")
        return _chosen(declared, args)

    def _sees(self, declared: Function | str) -> bool:
        return self._date is None or self._signature.dates.get(declared, -1) < self._date

    def _declared(self, name: str) -> Sequence[Function]:
        functions = self._signature.functions.get(name, ())
        return functions if self._date is None else [each for each in functions if self._sees(each)]

    def _instances(self, name: Expression, args: Sequence[Term]) -> tuple[Function, ...]:
        """That of a generic function for these arguments. One that is named like an operator may have none."""
        params = self._signature.generics[name.text].params
        function = self._signature.inferred(name, [arg.sort for arg in args]) if len(params) == len(args) else None
        if function is not None or name.text in OPERATORS:
            return (function,) if function else ()
        if len(params) != len(args):
            raise Misuse(f"takes {len(params)} argument{'s' if len(params) != 1 else ''}, not {len(args)}")
        raise Misuse("has no instance that these arguments determine: write (_ name sort ...) for one")

    def _compound_operator(self, head: Expression, args: Sequence[Term]) -> Operator:
        if head.head == "as":
            _, name, written = head.listed("(as name sort)", 3)
            return self._qualified(name, self.sort(written), args)
        if head.head != "_" or len(head.items) < 3:
            raise head.expected("a function")
        name = head.items[1]
        if name.text == "is":
            constructor = head.listed("(_ is constructor)", 3)[2]
            # Z3 prints the tester of C as (_ is (C (sorts) sort)).
            constructor = constructor.items[0] if constructor.items else constructor
            if constructor.text not in self._signature.testers:
                raise constructor.error(f"unknown constructor {constructor.text}")
            return _chosen(self._signature.testers[constructor.text], args)
        if name.text == "update-field":
            return partial(updated, head.listed("(_ update-field selector)", 3)[2].name("a selector"))
        indices = [index.numeral() for index in head.items[2:] if index.text[0].isdigit()]
        if not indices:
            return _chosen([self._signature.instance(name, [self.sort(each) for each in head.items[2:]])], args)
        operator = indexed(name.text, indices) if len(indices) == len(head.items) - 2 else None
        if operator is None:
            raise name.error(f"unknown function (_ {name.text} ...), or the wrong indices for it")
        return operator

    def _qualified(self, name: Expression, sort: Sort, args: Sequence[Term]) -> Operator:
        text = name.symbol("a name")
        if text == "const" and sort.kind == "Array" and args:
            return lambda operands: terms.const_array(sort, converted(operands, sort.args[1:])[0])
        if not args:
            for value in [self._locals[text]] if text in self._locals else self._free.get(text, ()):
                if value.sort is sort:
                    return lambda _: value
        for named in self._signature.constructors.get(text, ()), self._declared(text):
            if functions := [function for function in named if function.result is sort]:
                return _chosen(functions, args)
        if text in self._signature.generics:
            function = self._signature.inferred(name, [arg.sort for arg in args], sort)
            if function is not None and function.result is sort:
                return _chosen([function], args)
        raise name.error(f"there is no {text} of sort {sort}")

    def _special(self, expression: Expression) -> Term:
        keyword = expression.head
        if keyword == "let":
            _, bindings, body = expression.listed("(let ((name term) ...) term)", 3)
            return self._within(self.bind_values(bindings), body)
        if keyword in terms.QUANTIFIERS:
            _, declarations, body = expression.listed(f"({keyword} ((variable sort) ...) term)", 3)
            variables, hidden = self.bind_variables(declarations)
            term = self._within(hidden, body, BOOL)
            self._in_scope.difference_update([variable.name for variable in variables])
            return terms.quantifier(keyword, variables, term)
        if keyword == "!":
            return self.term(self.annotated(expression)[0])
        if keyword == "match":
            return self._match(expression)
        if keyword == "lambda":
            return self._lambda(expression)
        if keyword == "as" or (keyword == "_" and len(expression.items) > 2 and not _is_bit_vector(expression)):
            try:
                return self._compound_operator(expression, [])([])
            except Misuse as misuse:
                raise _located(misuse, expression, []) from None
        if keyword == "_":
            _, name, bits = expression.listed("a bit-vector such as (_ bv5 32)", 3)
            if not re.fullmatch("bv[0-9]+", name.text):
                raise name.error(f"unknown constant (_ {name.text} ...)")
            return terms.bv_const(int(name.text[2:]), width(bits))
        raise expression.error(f"{keyword} is not supported in a term")

    def _lambda(self, expression: Expression) -> Term:
        """It captures the values of the names around it, and not the variables inside those."""
        _, declarations, body = expression.listed("(lambda ((variable sort) ...) term)", 3)
        declarations.listed("a list of (variable sort)", least=1)
        outer, in_scope = self._locals, set(self._in_scope)
        stand_ins = {text: self._variable(unquoted(text), value.sort) for text, value in outer.items() if value.args}
        self._locals = {**outer, **stand_ins}
        variables, _ = self.bind_variables(declarations)
        term = self.term(body)
        self._locals, self._in_scope = outer, in_scope
        for variable in reversed(variables):
            term = self._signature.closure(variable, term)
        return terms.substitute(term, {variable: outer[text] for text, variable in stand_ins.items()})

    def _match(self, expression: Expression) -> Term:
        _, written, listed = expression.listed("(match term ((pattern term) ...))", 3)
        subject = self.term(written)
        if subject.sort.kind != "datatype" or subject.sort.is_opaque:
            raise written.error(f"match expects a datatype here, not {subject.sort}")
        missing = {constructor.name: len(constructor.fields) for constructor in subject.sort.constructors}
        arities = dict(missing)
        conditions, results = [], []
        cases = [case.listed("(pattern term)", 2) for case in listed.listed("a list of (pattern term)", least=1)]
        for pattern, body in cases:
            first, *names = pattern.items or [pattern]
            constructor = unquoted(first.text)
            if not pattern.items and arities.get(constructor) != 0:
                names, values, condition = [first], [subject], TRUE
                missing.clear()
            elif arities.get(constructor) == len(names):
                values = [terms.field(constructor, position, subject) for position in range(len(names))]
                condition = terms.is_(constructor, subject)
                missing.pop(constructor, None)
            else:
                raise pattern.error(f"{subject.sort} has no constructor {first.text} with {len(names)} fields")
            used = [position for position, name in enumerate(names) if name.text != "_"]
            conditions.append(condition)
            results.append(self._within(self._bind([names[i] for i in used], [values[i] for i in used]), body))
        if missing:
            raise expression.error(f"this match has no case for {', '.join(missing)}")
        try:
            *earlier, result = converted(results, [common_sort(results)] * len(results))
        except Misuse as misuse:
            raise _located(misuse, expression.items[0], [case[1] for case in cases]) from None
        for position in reversed(range(len(earlier))):
            result = terms.ite(conditions[position], earlier[position], result)
        return result


def _literal(text: str) -> Term | None:
    found = _LITERAL.fullmatch(text)
    if found is None:
        return None
    integer, decimal, hexadecimal, binary = found.groups()
    if integer or decimal:
        return terms.num(int(integer)) if integer else terms.num(Fraction(decimal), REAL)
    if hexadecimal:
        return terms.bv_const(int(hexadecimal, 16), 4 * len(hexadecimal))
    return terms.bv_const(int(binary, 2), len(binary))


def _is_bit_vector(indexed_name: Expression) -> bool:
    return indexed_name.items[2].text[0].isdigit() or re.fullmatch("bv[0-9]+", indexed_name.items[1].text) is not None


def _fitting(functions: Sequence[Function], args: Sequence[Term]) -> list[Function]:
    """The functions that take `args` as they are, or else those that take them once integers are made reals."""
    sorts = tuple([arg.sort for arg in args])
    return [function for function in functions if function.params == sorts] or [
        function
        for function in functions
        if len(function.params) == len(sorts) and all(map(fits, sorts, function.params))
    ]


def _chosen(functions: Sequence[Function], args: Sequence[Term]) -> Operator:
    if len(functions) > 1:
        functions = _fitting(functions, args) or functions[:1]
    if len(functions) > 1:
        raise Misuse(_AMBIGUOUS)
    function = functions[0]
    return lambda operands: function.build(converted(operands, function.params))


def _located(misuse: Misuse, head: Expression, operands: Sequence[Expression]) -> Exception:
    name = head.items[1].text if head.items else head.text
    return (head if misuse.position is None else operands[misuse.position]).error(f"{name} {misuse.message}")
