"""The formulas of a program, from the cheapest to the most precise."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import overload

from hflz.frontend import View
from hflz.logic.formulas import FALSE
from hflz.logic.system import System
from hflz_ocaml.encoding.cycles import without_cycles
from hflz_ocaml.encoding.failures import Site
from hflz_ocaml.encoding.layout import Layout, Precision
from hflz_ocaml.encoding.symbolic import Untranslatable
from hflz_ocaml.encoding.translation import Translation, translation
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.predefined import LIST
from hflz_ocaml.ir.types import FLOAT, INT32, INT64, NATIVEINT, STRING, constituents
from hflz_ocaml.lowering.comparisons import lack, may_meet_cycle
from hflz_ocaml.lowering.monomorphise import CONTAINER, FUNCTION, MUTABLE, Copier, monomorphise
from hflz_ocaml.lowering.reach import entries_by_place
from hflz_ocaml.program import Program

_PRECISIONS = {
    "sizes": Precision(elements=False, positions=False),
    "members": Precision(elements=True, positions=False, members=True),
    "elements": Precision(elements=True, positions=False),
    "positions": Precision(elements=True, positions=True),
    "neighbours": Precision(elements=True, positions=False, neighbours=True),
    "uniform": Precision(elements=True, positions=True, uniform=True, one_platform=True),
}
_CELL_READS = {f"{kind}_get{suffix}" for kind in ("array", "bytes", "string") for suffix in ("", "_unchecked")}


class _Views(Sequence[View]):
    """Each is made when it is first asked for. Only `len` and positions from the end need them all."""

    def __init__(self, coming: Iterator[View]) -> None:
        self._made: list[View] = []
        self._coming = coming
        self._failure: Exception | None = None

    def _up_to(self, count: int | None) -> list[View]:
        if self._failure is not None:
            raise self._failure
        try:
            self._made += islice(self._coming, None if count is None else max(count - len(self._made), 0))
        except Exception as failure:
            self._failure = failure  # The iterator is spent, and the list must not pass for complete.
            raise
        return self._made

    @overload
    def __getitem__(self, at: int) -> View: ...
    @overload
    def __getitem__(self, at: slice) -> list[View]: ...
    def __getitem__(self, at: int | slice) -> View | list[View]:
        start, stop, step = (at.start or 0, at.stop, at.step) if isinstance(at, slice) else (at, at + 1, None)
        return self._up_to(None if step or start < 0 or stop is None or stop < 0 else stop)[at]

    def __len__(self) -> int:
        return len(self._up_to(None))


class Formulas:
    """For `termination`, no failure is forbidden and the equations are least fixpoints.

    Such a formula has no false leaf, and each run is a path of its unfolding. It holds exactly if no path is infinite.
    A `for` loop or a function of the library calls itself only finitely often, so an endless run needs another
    recursion too. They stay greatest fixpoints, inside all the others, and need no ranking.
    """

    def __init__(self, program: Program, termination: bool) -> None:
        self._program, self._termination = program, termination
        self.has_data = any(_is_about_data(part) for part in traversal.walk(program.whole))
        self._copies: dict[bool, core.Expression] = {}
        self._translations: dict[str, Translation] = {}
        self.views: Sequence[View] = _Views(self._each_view())
        self.further_views: Sequence[View] = _Views(self._each_further_view())
        self.obstacle = ""
        """Why there is no formula, once that has been found."""
        self._first: core.Expression | None = None
        if self.has_data:
            from hflz_ocaml.encoding.interference import make_opaque

            copy = self._typed(elements=False)
            self._first = None if make_opaque(program.whole, copy) else copy

    def _typed(self, elements: bool) -> core.Expression:
        """What flows through one use of a function should not spoil the invariants of another."""
        splitting = [FUNCTION, MUTABLE, *([CONTAINER] if elements else [])] if self.has_data else []
        return monomorphise(self._program.whole, Copier(splitting))

    def _copy(self, elements: bool) -> core.Expression:
        if elements not in self._copies:
            first, self._first = None if elements else self._first, None
            self._copies[elements] = copy = without_cycles(first or self._typed(elements))
            # A declared type fixes the form of the functions in it.
            if self._termination and not self.has_data and not any(map(_is_about_data, traversal.walk(copy))):
                from hflz_ocaml.encoding.thunks import without_thunks

                self._copies[elements] = without_thunks(copy)
        return self._copies[elements]

    def _translate(
        self, precision: Precision, forbidden: Callable[[Site], bool], entries: Sequence[int] | None = None
    ) -> Translation:
        program = self._copy(precision.elements)
        if self._termination and any(map(may_meet_cycle, _primitives(program))):
            raise Untranslatable("a comparison may meet a cyclic value")
        return translation(self._program, program, precision, forbidden, entries)

    def _each_translation(self) -> Iterator[tuple[str, Translation]]:
        name: str | None = "sizes"
        while name is not None:
            try:
                found = self._translate(_PRECISIONS[name], lambda site: not self._termination)
            except Untranslatable as obstacle:
                self.obstacle = str(obstacle)
                return
            if name != "uniform" or not found.layout.builder.guesses:
                yield name, found
            name = self._following(name, found.layout)

    def _following(self, name: str, layout: Layout) -> str | None:
        """The next view that could add something."""
        if self._termination and layout.builder.depends_on_platform and not layout.builder.guesses:
            return "uniform"
        if name == "sizes" and layout.has_searches:
            return "members"
        if name == "members":
            return "elements"
        if name == "positions" and not self._termination:
            return "neighbours" if layout.has_lists_of_integers else None
        if name == "positions":
            return "uniform" if layout.builder.guesses else None
        return (
            {"sizes": "elements", "elements": "positions"}.get(name)
            if layout.omitted and layout.builder.guesses
            else None
        )

    def _each_view(self) -> Iterator[View]:
        rest = self._each_translation()
        first = list(islice(rest, 2))
        if not first:
            yield View("none", System(FALSE, ()), proves=True, refutes=False, exact=False)
        elif len(first) == 1:
            first = [("termination" if self._termination else "cps", first[0][1])]
        for name, each in chain(first, rest):
            self._translations[name] = each
            yield self._view(name, each)

    def _view(self, name: str, found: Translation) -> View:
        all_runs, only_runs = not found.layout.precision.uniform, not found.layout.builder.guesses
        # `unsafe` is said only of a run that the interpreter has seen fail, so no view for safety refutes.
        refutes = self._termination and only_runs and not found.layout.builder.depends_on_platform
        return View(name, self._system(found), all_runs, refutes, exact=all_runs and only_runs)

    def _further_precisions(self) -> dict[str, Precision]:
        first = self.translation_of(self.views[0])
        if self._termination or not first or not first.layout.builder.guesses:
            return {}
        names = {part.name for part in traversal.walk(first.layout.program) if isinstance(part, core.Primitive)}
        if not names.isdisjoint(["string_get", "string_get_unchecked"]):
            precision = Precision(elements=True, positions="bytes_create" in names, bits=True)
            return {kind: precision._replace(characters=kind) for kind in ("focus", "extremes")}
        found = {}
        if not names.isdisjoint(["land", "lor", "lxor", "lsl"]):
            found["bits"] = Precision(elements=False, positions=False, bits=True)
        shapes = [part.shape for part in traversal.walk(first.layout.program) if isinstance(part, core.Argument)]
        if any(part.declaration is LIST for part in constituents(shapes)):
            found["peaks"] = Precision(elements=True, positions=True, peaks=True)
        return found

    def _each_further_view(self) -> Iterator[View]:
        for name, precision in self._further_precisions().items():
            self._translations[name] = found = self._translate(precision, lambda site: True)
            yield View(name, found.system, proves=True, refutes=False, exact=False)

    @cached_property
    def has_cells(self) -> bool:
        """Whether the view `cells` may know more than the others."""
        return not self._termination and any(node.name in _CELL_READS for node in _primitives(self._program.whole))

    @cached_property
    def cells(self) -> View:
        precision, splitting = Precision(elements=True, positions=True, cells=True), [FUNCTION, MUTABLE, CONTAINER]
        for snapshots in True, False:
            with suppress(Untranslatable):
                copy = without_cycles(monomorphise(self._program.whole, Copier(splitting, snapshots)))
                self._translations["cells"] = found = translation(self._program, copy, precision, lambda site: True)
                return View("cells", found.system, proves=True, refutes=False, exact=False)
        return View("cells", System(FALSE, ()), proves=True, refutes=False, exact=False)

    def translation_of(self, view: View) -> Translation | None:
        """`None` if the program has no formula."""
        return self._translations.get(view.name)

    def _system(self, found: Translation) -> System:
        if not self._termination:
            return found.system
        bounded = {name for name, binder, _, _ in found.functions if core.surely_ends(binder)}
        equations = [each._replace(greatest=each.name in bounded) for each in found.system.equations]
        return found.system._replace(equations=tuple(sorted(equations, key=lambda each: each.greatest)))

    @property
    def sites(self) -> list[Site]:
        """Those of the first view, which knows the least and so rules out the fewest."""
        found = self.translation_of(self.views[0])
        return sorted(found.sites) if found else []

    @property
    def unmodelled(self) -> list[Site]:
        """The comparisons and the uses of library values of which a proof knows only the type and the exceptions."""
        nodes = _primitives(self._copy(elements=False))
        named = {(node.at, core.first_literal(node)) for node in nodes if node.name == "unmodelled"}
        named |= {(node.at, what) for node in nodes if (what := lack(node))}
        return sorted([(at, name) for at, name in named if "._" not in name])

    def only(self, site: Site) -> System:
        """Valid only if no run fails there. A run that fails elsewhere just ends."""
        precision = _PRECISIONS[next((each.name for each in self.views[1:2]), "sizes")]
        return self._translate(precision, site.__eq__, self._entries.get(site[0])).system

    def without(self, sites: Collection[Site], view: str) -> System:
        """The formula of a view, in which a run that fails at one of the sites just ends."""
        if _PRECISIONS[view].uniform:
            raise Untranslatable("this view lacks some runs")
        return self._translate(_PRECISIONS[view], lambda site: site not in sites).system

    @property
    def opaque(self) -> list[Site]:
        """The sites that no proof gets past."""
        found = self.translation_of(self.views[0])
        return sorted(found.opaque) if found else []

    @cached_property
    def _entries(self) -> dict[int, list[int]]:
        """What is opaque should not cost the checks of other entry points their proofs."""
        return entries_by_place(self._program.whole) if self.opaque else {}


def _is_about_data(node: core.Expression) -> bool:
    if isinstance(node, core.Primitive):
        return node.name.startswith(("array_", "bytes_", "map_"))
    if isinstance(node, core.Argument):
        return node.shape not in (STRING, FLOAT, INT32, INT64, NATIVEINT)
    return isinstance(node, core.Construct) or (isinstance(node, core.Match) and bool(node.handlers))


def _primitives(program: core.Expression) -> list[core.Primitive]:
    return [node for node in traversal.walk(program) if isinstance(node, core.Primitive)]
