"""The kinds of event that the specs of a program name, and the marks that make the program tell of them."""

from collections.abc import Iterator, Sequence
from functools import reduce
from os.path import basename, splitext
from typing import NamedTuple

from hflz.temporal.monitors import EXITS, FINAL, Alphabet
from hflz.temporal.syntax import suggestion
from hflz_chc import terms
from hflz_chc.terms import Sort, Term
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Case, Constant, Expression, Function, Match, Named, Tuple, Use, Wildcard
from hflz_ocaml.ir.coverage import covers
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.predefined import EXN
from hflz_ocaml.ir.types import BOOL, STRING, Type
from hflz_ocaml.library import builtins
from hflz_ocaml.lowering.inputs import FAILURES
from hflz_ocaml.lowering.linking import Linker
from hflz_ocaml.lowering.reach import Reach
from hflz_ocaml.temporal.probes import RESULT, Form, Misfit, Probe, Prober, merged

OTHER = len(FINAL)
"""The kind of each `event` that no spec names."""

_EVENT = "event"


class Site(NamedTuple):
    """A watched function, whose body is that of the last of its `stages`."""

    stages: Sequence[Function]
    params: Sequence[Binder]
    result: Binder
    exception: Binder

    @property
    def entered(self) -> Function:
        """The stage with which the last call of the interpreter begins."""
        pairs = zip(self.stages, self.stages[1:], strict=False)
        return [self.stages[0], *[inner for outer, inner in pairs if outer.body is not inner]][-1]

    def value(self, verb: str, position: int) -> tuple[Binder, Type]:
        if position != RESULT:
            return self.params[position], [each for stage in self.stages for each in stage.params][position].type
        return (self.exception, EXN) if verb == "raise" else (self.result, self.stages[-1].body.type)


class Kind(NamedTuple):
    """`verb` is `event`, `call`, `return` or `raise`. Each probe has a variable, and its code at each site."""

    verb: str
    name: str
    sites: Sequence[Site]
    probes: dict[Probe, tuple[Term, list[Expression]]]


class Events:
    """`kinds` grows as the specs are read, and `marked` then changes the program."""

    def __init__(self, linker: Linker, whole: Expression, places: Places) -> None:
        self.kinds = [Kind("final", "", (), {})] * len(FINAL) + [Kind(_EVENT, "", (), {})]
        self._whole, self._nodes, self._is_exact = whole, list(traversal.walk(whole)), linker.typing.is_exact
        reading, self._places = linker.linked.reading, places
        self._exports, self._sites = reading.exports, dict[Function, Site]()
        self._prober = Prober(self._nodes, map(reading.exception, FAILURES))
        self._written = [
            node for unit in reading.units for _, value in unit.bindings for node in _outside_library(value)
        ]
        definitions = [*reading.units, *[node.definition for node in self._written if isinstance(node, core.Let)]]
        bindings = [binding for definition in definitions for binding in definition.bindings]
        self._defined = {name: value for left, value in bindings if (name := core.plain_variable(left))}
        self._unpacked = [name for left, _ in bindings if not core.plain_variable(left) for name in core.binders(left)]
        self._wrapped = {each.entry: each.function for each in reading.contracts}
        self._reach, self._watched = Reach(reading.units), set[Expression]()
        skipped = {each.at for each in linker.skipper.skipped}
        self._skipped = [unit.bindings[0] for unit in reading.units if unit.bindings[0][0].at in skipped]
        self._emitters = {
            *[node for node in self._written if node.origin == _EVENT],
            *[value for name, value in self._defined.items() if name.name == _EVENT and self._emits(value)],
        }

    def _emits(self, value: Expression) -> bool:
        """A program that is compiled defines an `event` of its own."""
        return (
            isinstance(value, Function) and len(value.params) == 1 and self._prober.fits(value.params[0].type, STRING)
        )

    @property
    def alphabet(self) -> Alphabet:
        return [[variable for variable, _ in each.probes.values()] for each in self.kinds]

    def names(self) -> list[str]:
        """Those that `event` may be given: any string of the program, unless it is always applied to a literal."""

        def is_emitter(node: Expression) -> bool:
            return (self._defined.get(node.binder) if isinstance(node, Use) else node) in self._emitters

        calls = [node for node in self._written if isinstance(node, core.Apply) and is_emitter(node.function)]
        given = [call.args[0] for call in calls]
        uses = [node for node in self._written if is_emitter(node) and node not in self._defined.values()]
        is_plain = len(uses) == len(calls) and all(isinstance(each, Constant) for each in given)
        literals = [each.value for each in (given if is_plain else self._written) if isinstance(each, Constant)]
        return [each.decode(errors="replace") for each in literals if isinstance(each, bytes)]

    def named(self, name: str) -> int:
        return self._kind(Kind(_EVENT, name, (), {}))

    def _kind(self, kind: Kind) -> int:
        for number, each in enumerate(self.kinds):
            if number > OTHER and each.verb == kind.verb and (each.sites or each.name) == (kind.sites or kind.name):
                return number
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def passage(self, verb: str, path: str) -> tuple[int, set[int]]:
        """The kind, and the numbers of parameters that the functions of this name have."""
        binders = self._binders(path)
        found = [self._defined[each] for each in binders if each in self._defined]
        origins = {node: node.origin.removeprefix("Stdlib.") for node in self._written if node.origin}
        # Most calls of a builtin are expanded, and leave no copy to mark.
        origins = {node: origin for node, origin in origins.items() if origin not in builtins.NAMES}
        found = found or [node for node, origin in origins.items() if origin == path.removeprefix("Stdlib.")]
        others = [each for each in binders if not isinstance(self._defined.get(each), Function)]
        functions = [each for each in found if isinstance(each, Function)]
        if (found and not functions) or any(each.type.resolved().name == "->" for each in others):
            raise Misfit(f"`{path}` is not defined with parameters; name a function of the program that calls it")
        if not found:
            known = [*[name.name for name in self._defined if not name.internal], *self._exports, *origins.values()]
            raise Misfit(f"the program has no function `{path}` that a spec can watch{suggestion(path, known)}")
        early = [each.pattern for one in functions for each in _stages(one) if isinstance(each, core.Staged)]
        if verb != "return" and not all(covers([each]) for each in early if each):
            raise Misfit(f"a parameter of `{path}` can fail to match before it has them all; match that in its body")
        self._watched.update(functions)
        running = set(self._nodes)
        sites = [self._site(each) for each in functions if each in running]
        for other in [each for each in self.kinds if each.verb == verb and each.sites != sites]:
            if any(each in sites for each in other.sites):
                raise Misfit(f"`{path}` and `{other.name}` share only some of their functions; rename one of those")
        arities = {sum([len(stage.params) for stage in _stages(each)]) for each in functions}
        return self._kind(Kind(verb, path, sites, {})), arities

    def _binders(self, path: str) -> list[Binder]:
        """The wrapper of a contract stands for its function."""
        if path not in self._exports or "." not in path:
            named = [name for name in (*self._defined, *self._unpacked) if path in self._spellings(name)]
            return [name for name in named if name not in self._wrapped]
        binder = self._exports[path].binder
        while binder in self._wrapped:
            binder = self._wrapped[binder]
        return [binder]

    def _spellings(self, name: Binder) -> list[str]:
        """Alone, and after the module of its file."""
        module = splitext(basename(self._places.name(name.at)))[0]
        return [] if name.internal else [name.name, f"{module[:1].upper()}{module[1:]}.{name.name}"]

    def _site(self, function: Function) -> Site:
        if function not in self._sites:
            at, stages = function.at, _stages(function)
            params = [core.plain_variable(each) or core.temporary(at) for stage in stages for each in stage.params]
            self._sites[function] = Site(stages, params, core.temporary(at, "r"), core.temporary(at, "e"))
        return self._sites[function]

    def form(self, number: int, probe: Probe) -> Form:
        """That of the values which it leads to."""
        forms = [self._prober.form(probe.steps, type) for _, type in self._values(self.kinds[number], probe)]
        return reduce(merged, forms, {})

    def _values(self, kind: Kind, probe: Probe) -> list[tuple[Binder, Type]]:
        if not self._is_exact:
            raise Misfit("a spec cannot look at values in a program that needs more than OCaml's plain types")
        return [site.value(kind.verb, probe.position) for site in kind.sites]

    def probe(self, number: int, probe: Probe, likely: Sort) -> Term:
        """Its variable. If no value ever gets there, that has the `likely` sort."""
        kind = self.kinds[number]
        if probe not in kind.probes:
            values = self._values(kind, probe)
            found = [self._prober.code(probe, Use(binder.at, binder), type) for binder, type in values]
            sorts = {terms.BOOL if each[1] is BOOL else terms.INT for each in found if each} or {likely}
            if len(sorts) > 1:
                raise Misfit(f"the functions called `{kind.name}` differ in the type of this")
            variable = terms.var(f"#{number}.{len(kind.probes)}", sorts.pop())
            nothing = False if variable.sort is terms.BOOL else 0
            kind.probes[probe] = variable, [each[0] if each else Constant(0, nothing) for each in found]
        return kind.probes[probe][0]

    def _named(self) -> dict[bytes, int]:
        return {
            each.name.encode(errors="replace"): i
            for i, each in enumerate(self.kinds)
            if each.verb == _EVENT and i != OTHER
        }

    def marked(self, watcher: object) -> Expression:
        def mark(at: int, kind: int, probes: Sequence[Expression] = (), shown: Sequence[Binder] = ()) -> Expression:
            return core.Mark(
                at, [Constant(at, kind), Tuple(at, probes), Tuple(at, [Use(at, x) for x in shown])], watcher
            )

        calls = [node for node in self._nodes if isinstance(node, core.Apply)]
        literals = {each.function: each.args[0].value for each in calls if isinstance(each.args[0], Constant)}
        for node in self._nodes:
            if isinstance(node, core.Primitive) and node.name == "exit" and not isinstance(node, core.Unmet):
                status = core.temporary(node.at)
                node.args = [core.bind(status, node.args[0], _then(mark(node.at, EXITS), Use(node.at, status)))]
            elif isinstance(node, Function) and node in self._emitters:
                at, name = node.at, self._site(node).params[0]
                emits: dict[object, Expression] = {
                    text: mark(at, number, (), [name]) for text, number in self._named().items()
                }
                cases = [Case(Constant(at, text), emits[text]) for text in self._named()]
                other = mark(at, OTHER, (), [name])
                emit = Match(at, Use(at, name), [*cases, Case(Wildcard(at), other)])
                node.body = _then(emits.get(literals[node], other) if node in literals else emit, node.body)
        for site in self._sites.values():
            marks = []
            for number, kind in enumerate(self.kinds):
                if site in kind.sites:
                    probes = [code[kind.sites.index(site)] for _, code in kind.probes.values()]
                    outcome = [] if kind.verb == "call" else [site.value(kind.verb, RESULT)[0]]
                    marks.append((kind.verb, mark(site.entered.at, number, probes, [*site.params, *outcome])))
            _wrap(site, marks)
        whole = _then(self._whole, mark(0, EXITS))
        for left, _ in [each for each in self._skipped if self._may_tell(each[1])]:
            whole = _then(core.Opaque(left.at, "a definition with both events and foreign code"), whole)
        for test in [node for node in self._nodes if isinstance(node, core.If)]:
            if isinstance(test.otherwise, core.Unmet) and self._may_tell(test.condition):
                test.condition = core.Opaque(test.otherwise.at, "a `requires` that uses a function with events")
        return whole

    def _may_tell(self, code: Expression) -> bool:
        """Whether it leads to an event. That matters for code which only the real run has, or only this one."""
        units = self._reach.needed(self._reach.mentioned(code))
        parts = [code, *[value for unit in units for _, value in unit.bindings]]
        return any(node in self._emitters or node in self._watched for part in parts for node in traversal.walk(part))


def _outside_library(root: Expression) -> Iterator[Expression]:
    """Like `walk`, but it does not enter the copy of a library function."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += () if node.origin else traversal.children(node)


def _stages(function: Function) -> list[Function]:
    """The functions that take the parameters which are written together."""
    stages = [function]
    while True:
        body = stages[-1].body
        while isinstance(stages[-1], core.Staged) and isinstance(body, Match):
            body = body.cases[0].body
        if not isinstance(body, Function) or isinstance(body, core.LibraryFunction):
            return stages
        stages.append(body)


def _then(first: Expression, second: Expression) -> Expression:
    return core.let(Wildcard(first.at), first, second)


def _wrap(site: Site, marks: Sequence[tuple[str, Expression]]) -> None:
    binders = iter(site.params)
    for stage in site.stages:
        stage.params = [_named(next(binders), each) for each in stage.params]
    last = site.stages[-1]
    at, body = last.at, last.body

    def after(verb: str, then: Expression) -> Expression:
        return core.nest([core.Definition([(Wildcard(at), mark)]) for own, mark in marks if own == verb], then)

    verbs = {verb for verb, _ in marks}
    if verbs - {"call"}:
        again = Case(Named(site.exception), after("raise", core.Primitive(at, "raise", [Use(at, site.exception)])))
        returned = Case(Named(site.result), after("return", Use(at, site.result)))
        body = Match(at, body, [returned], [again] if "raise" in verbs else [])
    last.body = after("call", body)


def _named(binder: Binder, pattern: core.Pattern) -> core.Pattern:
    return pattern if core.plain_variable(pattern) else Named(binder, pattern)
