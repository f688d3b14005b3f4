"""Recursive definitions as functions of Coq, each with a lemma that it satisfies its equation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from hflz_chc.coq.scopes import Fact, Theorem, instance
from hflz_chc.coq.statements.clauses import wrapped
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.coq.statements.shapes import Assumption, put, same, selected
from hflz_chc.coq.validity import concluded
from hflz_chc.terms import Function, Names, Term, call, construct, free_variables, substitute, subterms, var
from hflz_chc.terms.conjectures import Definition, Definitions, called, groups

_MOST_BRANCHES, _MOST_CHOICES = 400, 256


class _Leaf(NamedTuple):
    """One branch of a definition by cases. The `patterns` are those of every variable that is matched on the way."""

    patterns: dict[Term, Term]
    fields: dict[Term, Term]
    """For each variable of a pattern, the selectors that lead to it from a parameter."""
    body: Term


class _Match(NamedTuple):
    variable: Term
    branches: list[tuple[Term, "_Match | _Leaf"]]


def _cases(leaf: _Leaf, names: Names, budget: list[int]) -> _Match | _Leaf:
    """Matches on each variable that is tested or taken apart. It recurses: see NOTE(depth)."""
    patterns, selectors, body = leaf
    tested = (x.args[0] for x in subterms([body]) if x.op in ("is", "field") and x.args[0].op == "var")
    variable = next(tested, None)
    budget[0] -= 1
    if variable is None or budget[0] < 0:
        return leaf
    branches = []
    for name, fields in variable.sort.constructors:
        # In a pattern, a name such as `left` would be the library's constructor. None of those has a prime.
        pattern = construct(variable.sort, name, [var(f"{names.fresh(label)}'", sort) for label, sort in fields])
        inner = {each: substitute(old, {variable: pattern}) for each, old in patterns.items()} | {variable: pattern}
        parts = dict(zip(pattern.args, selected(variable.sort, name, selectors.get(variable, variable)), strict=True))
        branch = _Leaf(inner, selectors | parts, substitute(body, {variable: pattern}))
        branches.append((pattern, _cases(branch, names, budget)))
    return _Match(variable, branches)


def _leaves(tree: _Match | _Leaf) -> Iterator[_Leaf]:
    if isinstance(tree, _Leaf):
        yield tree
    else:
        for _, branch in tree.branches:
            yield from _leaves(branch)


def _descends(definition: Definition, tree: _Match | _Leaf, positions: Mapping[Function, int]) -> bool:
    """Whether each recursive call has, at its function's position, a proper part of the caller's argument there."""
    parameter = definition.parameters[positions[definition.function]]
    for patterns, _, body in _leaves(tree):
        smaller = subterms([patterns.get(parameter, parameter)])[:-1]
        for each in subterms([body]):
            if each.op == "call" and each.function in positions:
                arg = each.args[positions[each.function]]
                if arg not in smaller or arg.sort.group != parameter.sort.group:
                    return False
    return True


class Functions:
    """Coq accepts a group of definitions that recurses on parts of one argument of each."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.definitions: dict[Function, Definition] = {}
        self._trees: dict[Function, _Match | _Leaf] = {}
        self._positions: dict[Function, int] = {}
        self.equations: dict[Function, Theorem] = {}

    def declare(self, definitions: Definitions) -> None:
        symbols = self._document.symbols
        symbols |= {each: self._document.fresh(each.name) for each in definitions if each not in symbols}
        self.definitions |= definitions

    def define(self, definitions: Definitions, unknown: Iterable[Function]) -> list[list[Function]]:
        """Adds what it can, and gives the other groups: those that recurse otherwise, or call what Coq lacks."""
        self.declare(definitions)
        missing, left = set(unknown), []
        for group in groups(definitions):
            if not missing.isdisjoint(called(definitions[each].body for each in group)) or not self.structural(group):
                missing.update(group)
                left.append(group)
        return left

    def structural(self, group: Sequence[Function]) -> bool:
        """Adds the group, if Coq accepts it as it is."""
        members = [self.definitions[each] for each in group]
        trees = {
            function: _cases(_Leaf({}, {}, body), Names(x.name.rstrip("'") for x in formal), [_MOST_BRANCHES])
            for function, formal, body in members
        }
        positions: Mapping[Function, int] | None = {}
        if group[0] in called(each.body for each in members):
            options = [[i for i, sort in enumerate(each.sorts) if sort.group] for each in group]
            choices = (dict(zip(group, each, strict=True)) for each in islice(product(*options), _MOST_CHOICES))
            positions = next((x for x in choices if all(_descends(y, trees[y.function], x) for y in members)), None)
        if positions is None:
            return False
        texts = [self._text(each, trees[each.function], positions.get(each.function)) for each in members]
        self._document.add(("Fixpoint " if positions else "Definition ") + "\nwith ".join(texts) + ".")
        self._trees |= trees
        self._positions |= positions
        return True

    def _text(self, definition: Definition, tree: _Match | _Leaf, position: int | None) -> str:
        document, function = self._document, definition.function
        names = document.bind(definition.parameters)
        root = None if position is None else definition.parameters[position]
        descent = "" if root is None else f"{{struct {names[root]}}}"
        head = " ".join(filter(None, [document.symbols[function], document.binders(names), descent]))
        return f"{head} : {document.sort(function.result)} :=\n  {self._branches(tree, names, root, '  ')}"

    def _branches(self, tree: _Match | _Leaf, names: Mapping[Term, str], root: Term | None, indent: str) -> str:
        """A part of the `root` that has been matched is written by its name, so that Coq sees it descend."""
        document = self._document
        if isinstance(tree, _Leaf):
            inside = [each for each in tree.patterns if each in tree.fields and root in subterms([tree.fields[each]])]
            calls = [arg for each in subterms([tree.body]) if each.op == "call" for arg in each.args]
            kept = {pattern: names[each] for each, pattern in tree.patterns.items() if pattern.args}
            kept |= {tree.patterns[each]: names[each] for each in inside if tree.patterns[each] in calls}
            return wrapped(document.value(tree.body, {**names, **kept}, is_bare=True), indent + "  ").strip()
        lines = [f"match {names[tree.variable]} with"]
        for pattern, branch in tree.branches:
            inner = {**names, **document.bind(pattern.args, names)}
            gap = " " if isinstance(branch, _Leaf) else f"\n{indent}  "
            text = self._branches(branch, inner, root, indent + "  ")
            lines.append(f"| {document.value(pattern, inner, is_bare=True)} =>{gap}{text}")
        return f"\n{indent}".join([*lines, "end"])

    def equation(self, function: Function) -> Theorem:
        if function not in self.definitions:
            raise Untranslatable("a proof about a quantifier inside a formula has no translation to Coq")
        if function not in self.equations:
            document, definition = self._document, self.definitions[function]
            claim, names = same(definition.head, definition.body), document.bind(definition.parameters)
            facts = [self._branch(definition, each) for each in _leaves(self._trees[function])]
            name, proof = f"{document.symbols[function]}_equation", concluded(document, facts, claim, names)
            self.equations[function] = Theorem.added(document, name, claim, names, proof)
        return self.equations[function]

    def unfolding(self, term: Term) -> Fact:
        """The equation of a function, at one call."""
        equation = self.equation(term.function)
        return equation.at(dict(zip(equation.variables, term.args, strict=True)))

    def _branch(self, definition: Definition, leaf: _Leaf) -> Fact:
        """What the function computes in one branch, with selectors of its parameters for the fields."""
        head = call(definition.function, [leaf.patterns.get(each, each) for each in definition.parameters])
        claim = same(head, leaf.body)
        variables = free_variables(claim)

        def shape(*args: Term) -> list[Assumption]:
            return [(put(claim, dict(zip(variables, args, strict=True))), False)]

        # A fixpoint computes only on a constructor, even in a branch that does not look at it.
        root = head.args[self._positions[head.function]] if head.function in self._positions else None
        tactic = f"destruct v'{variables.index(root)}; " if root in variables else ""
        args = [leaf.fields.get(each, each) for each in variables]
        return instance(shape, args, f"{tactic}apply h'0; intros; reflexivity")
