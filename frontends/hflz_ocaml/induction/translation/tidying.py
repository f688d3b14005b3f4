"""Equivalent definitions, as a person would write them: without unused parameters, wrappers or duplicates."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial

from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import BOOL, TRUE, Function, Names, Term, call, ite, rewrite, substitute, var
from hflz_chc.terms.conjectures import Definition, Definitions, called, groups, needed
from hflz_ocaml.induction.translation.contexts import in_context
from hflz_ocaml.induction.translation.datatypes import field, has_constructor
from hflz_ocaml.induction.translation.partitions import coarsest
from hflz_ocaml.induction.translation.theory import Origin

_Rule = Callable[[Term], Term]
_ROUNDS, _SMALL, _LARGEST_DIVIDED = 2, 30, 60


class Tidy:
    """Each step changes `definitions`, `goals` and `origins` together."""

    def __init__(self, definitions: Definitions, goals: Sequence[Term], origins: Mapping[Function, Origin]) -> None:
        self.definitions, self.goals, self.origins = needed(definitions, goals), list(goals), dict(origins)
        for _ in range(_ROUNDS):
            self._drop_parameters()
            self._merge()
            self._simplify()
            self._inline()
        self._drop_parameters()
        self._divide_calls()
        self._merge()
        self._rename()

    def _rewrite(self, rule: _Rule) -> None:
        self.goals = [rewrite(goal, rule) for goal in self.goals]
        changed = {name: each._replace(body=rewrite(each.body, rule)) for name, each in self.definitions.items()}
        self.definitions = needed(changed, self.goals)

    def _simplify(self) -> None:
        """A test is true if it is so whenever its recursive calls are, unless it is the one for termination."""
        self.goals = [in_context(goal) for goal in self.goals]
        true: set[Function] = set()

        def rule(term: Term) -> Term:
            return TRUE if term.op == "call" and term.function in true else term

        def body(function: Function) -> Term:
            return in_context(rewrite(self.definitions[function].body, rule))

        for group in groups(self.definitions):
            true.update([each for each in group if each.result is BOOL and not self.origins[each].is_termination])
            while doubted := [each for each in group if each in true and body(each) is not TRUE]:
                true.difference_update(doubted)
            self.definitions.update({each: self.definitions[each]._replace(body=body(each)) for each in group})
        self._rewrite(rule)

    def _inline(self) -> None:
        """Those that are not recursive, and the small ones that recurse only through others, as a wrapper does."""
        sizes = {function: each.body.size for function, each in self.definitions.items()}
        for group in groups(self.definitions):
            for function in sorted(group, key=sizes.__getitem__):
                definition = self.definitions.get(function)
                is_plain = definition and function not in called([definition.body])
                if definition and is_plain and (not group[1:] or definition.body.size <= _SMALL):
                    self._rewrite(partial(_inlined, definition))

    def _divide_calls(self) -> None:
        """A loop joins its branches before it goes on, which hides that each of them makes progress in its own way."""
        for function, each in self.definitions.items():
            self.definitions[function] = each._replace(body=in_context(rewrite(each.body, partial(_divided, function))))

    def _drop_parameters(self) -> None:
        """Those that are only passed on to others of their kind."""
        used: dict[Function, list[int]] = {function: [] for function in self.definitions}
        for group in groups(self.definitions):
            before = None
            while before != (before := [used[each] for each in group]):
                used.update({each: _used(self.definitions[each], used) for each in group})
        new = {old: old._replace(sorts=tuple([old.sorts[i] for i in kept])) for old, kept in used.items()}
        for old, kept in used.items():
            _, params, body = self.definitions.pop(old)
            self.definitions[new[old]] = Definition(new[old], tuple([params[i] for i in kept]), body)
            self.origins[new[old]] = _with_parameters(self.origins[old], kept, len(params))

        def rule(term: Term) -> Term:
            if term.op == "call" and term.function in new:
                return call(new[term.function], [term.args[i] for i in used[term.function]])
            return term

        self._rewrite(rule)

    def _merge(self) -> None:
        """Each use of a library function has had its own copy. The user's own names are kept."""

        def preference(function: Function) -> tuple[bool, bool]:
            return not self.origins[function].spelling, not self.origins[function].is_own

        ordered = {each: self.definitions[each] for each in sorted(self.definitions, key=preference)}
        first = alike(ordered, lambda function: self.origins[function].is_termination)
        self._rewrite(lambda term: redirected(term, lambda each: first.get(each, each)))

    def _rename(self) -> None:
        names = Names()
        functions = dict.fromkeys([*self.definitions, *called([*self.goals, *self._bodies()])])
        ordered = sorted(functions, key=lambda each: not self.origins[each].is_own)
        new = {old: old._replace(name=names.fresh(self.origins[old].name)) for old in ordered}
        self.definitions = {new[old]: each._replace(function=new[old]) for old, each in self.definitions.items()}
        self.origins = {new[old]: self.origins[old] for old in new}
        self._rewrite(lambda term: redirected(term, new.__getitem__))

    def _bodies(self) -> list[Term]:
        return [each.body for each in self.definitions.values()]


def alike(definitions: Definitions, kind: Callable[[Function], Hashable]) -> dict[Function, Function]:
    """For each function, the first of its kind that has the same definition."""

    def outline(function: Function, first: Callable[[Function], Function]) -> Hashable:
        def label(callee: Function) -> Function:
            return callee._replace(name=f"={first(callee).name}") if callee in definitions else callee

        _, params, body = definitions[function]
        numbered = substitute(body, {each: var(str(i), each.sort) for i, each in enumerate(params)})
        return function.sorts, kind(function), rewrite(numbered, lambda term: redirected(term, label))

    return coarsest(list(definitions), outline)


def _inlined(definition: Definition, term: Term) -> Term:
    if term.op == "call" and term.function == definition.function:
        return definition.at(term.args)
    if term.op == "field":
        return field(term.data[0], term.data[1], term.args[0])
    return has_constructor(term.data, term.args[0]) if term.op == "is" else term


def _divided(function: Function, term: Term) -> Term:
    if term.op == "call" and term.function == function and term.size <= _LARGEST_DIVIDED:
        for position, arg in enumerate(term.args):
            if arg.op == "ite" and arg.sort.group:
                sides = [
                    call(function, [*term.args[:position], side, *term.args[position + 1 :]]) for side in arg.args[1:]
                ]
                return ite(arg.args[0], _divided(function, sides[0]), _divided(function, sides[1]))
    return term


def redirected(term: Term, target: Callable[[Function], Function]) -> Term:
    return call(target(term.function), term.args) if term.op == "call" else term


def _used(definition: Definition, used: Mapping[Function, Sequence[int]]) -> list[int]:
    def operands(term: Term) -> Sequence[Term]:
        is_defined = term.op == "call" and term.function in used
        return [term.args[i] for i in used[term.function]] if is_defined else term.args

    seen = set(breadth_first([definition.body], operands))
    return [i for i, each in enumerate(definition.parameters) if each in seen]


def _with_parameters(origin: Origin, kept: Sequence[int], count: int) -> Origin:
    """A call can no longer be written if one of the arguments that it shows is gone."""
    spelling = origin.spelling
    if any(f"{{{i}}}" in spelling for i in range(count) if i not in kept):
        return origin._replace(spelling="")
    for new, old in enumerate(kept):
        spelling = spelling.replace(f"{{{old}}}", f"{{{new}}}")
    return origin._replace(spelling=spelling)
