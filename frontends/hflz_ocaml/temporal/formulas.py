"""The formulas of a program with marks: each view of its runs, in step with the monitors of its specs."""

from collections.abc import Callable, Sequence
from functools import cached_property

from hflz.frontend import View
from hflz.logic import formulas as f
from hflz.logic.system import System, equation
from hflz.passes.specialise import bounded_positions, copies, copying_limit
from hflz.temporal.monitors import Alphabet, Monitor, Spec, monitor
from hflz.temporal.product import Emitter, product
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import cycles
from hflz_ocaml.encoding.failures import Site
from hflz_ocaml.encoding.layout import Precision
from hflz_ocaml.encoding.symbolic import Untranslatable
from hflz_ocaml.encoding.translation import Translation
from hflz_ocaml.encoding.views import Formulas
from hflz_ocaml.ir import core
from hflz_ocaml.program import Program


class SpecFormulas(Formulas):
    """A view with more runs than the program can prove only specs without a diamond, and one with fewer refute them."""

    def __init__(self, program: Program, specs: Sequence[Spec], alphabet: Alphabet) -> None:
        super().__init__(program, termination=True)
        self._specs, self._alphabet = specs, alphabet

    @cached_property
    def monitors(self) -> list[Monitor]:
        try:
            return [monitor(each.formula, len(self._alphabet)) for each in self._specs]
        except Undecided as reason:
            raise Untranslatable(*reason.args) from None

    def _translate(
        self, precision: Precision, forbidden: Callable[[Site], bool], entries: Sequence[int] | None = None
    ) -> Translation:
        assert self.monitors  # One that is too large leaves the program without a formula.
        return super()._translate(precision, forbidden, entries)

    def _view(self, name: str, found: Translation) -> View:
        view = super()._view(name, found)
        if not all(state.universal for each in self.monitors for state in each.states):
            is_faithful = view.proves and view.refutes and not found.layout.omitted
            if not is_faithful:
                self.obstacle = "a spec with a diamond needs an exact formula, which this program does not have"
            return view._replace(proves=is_faithful, refutes=is_faithful, exact=is_faithful)
        # Where a finite run shows every failure, a refutation is turned into one. Its values start with the unknowns.
        is_safety = all(each.greatest for each in view.system.equations)
        is_plain = all(each.formula.is_linear and not (each.unknowns and self._specs[1:]) for each in self._specs)
        return view._replace(refutes=view.refutes and not (is_safety and is_plain))

    def _emitter(self, found: Translation) -> Emitter:
        """With a copy of each function for the closures that it gets, the state after a call of one is often known.

        Copying only adds calls to the chain of an endless run, so that still has the recursions that it had.
        """
        bounded = {name for name, binder, _, _ in found.functions if core.surely_ends(binder)}
        events = {each.name: kind for each, kind in found.layout.builder.events.items()}
        stubs = [equation(each.name, True, each) for each in found.layout.builder.events]
        closed = found.system._replace(equations=(*found.system.equations, *stubs))
        positions = {name: each for name, each in bounded_positions(closed).items() if name not in events}
        try:
            copied, origins = copies(closed, positions, copying_limit(closed))
        except Undecided:
            return Emitter(found.system, events, bounded, self._alphabet)
        system = copied._replace(equations=tuple([each for each in copied.equations if each.name not in events]))
        endless = {name for group in cycles(closed.calls()) for name in group} - bounded
        return Emitter(system, events, {name for name in origins if origins[name] not in endless}, self._alphabet)

    def _system(self, found: Translation) -> System:
        program = self._emitter(found)
        systems = [
            product(program, self.monitors[i], each.unknowns, f"S{i + 1}_" if len(self._specs) > 1 else "")
            for i, each in enumerate(self._specs)
        ]
        return System(f.conj([each.goal for each in systems]), tuple([x for each in systems for x in each.equations]))
