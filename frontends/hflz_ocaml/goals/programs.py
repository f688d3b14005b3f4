"""The questions that `hflz verify` asks of a program. What runs can tell is in `runs.py`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hflz.frontend import Check, Search, View, Witness
from hflz.frontend.programs import Route
from hflz.support.outputs import check_destination
from hflz_chc.support.source import Source
from hflz_ocaml.claims.programs import ProgramClaim, is_by_induction
from hflz_ocaml.goals.runs import RunningGoal
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.platforms import describe
from hflz_ocaml.ir.primitives import ORDERINGS, READS
from hflz_ocaml.ir.types import constituents
from hflz_ocaml.readers.siblings import is_standard, namesakes

if TYPE_CHECKING:
    from hflz.frontend.signatures import Signature
    from hflz_chc.evidence import ClauseEvidence
    from hflz_ocaml.induction.hints import Lemmas

_MOST_NAMED = 30
_CELLS, _CELLS_WITH_CONTRACTS = 4, 16
"""The shares of the time for the view of that name. Few others can prove a contract about an array."""

_INDUCTION, _UNLIKELY_INDUCTION, _MIXED = (10, 2), (2, 5), (1.5, 8)
"""For each of these searches, its share of the time, and how many further strategies start before it."""


class ProgramGoal(RunningGoal):
    """Adds the formulas of the `claim`, the search by induction, and the assumptions that a verdict prints."""

    claim: ProgramClaim

    def __init__(self, claim: ProgramClaim, options: Mapping[str, str]) -> None:
        super().__init__(claim, replay := options.get("replay"))
        self.formulas, self.question = claim.formulas, claim.question
        self._lemmas: Lemmas | None = None
        self._reader = options.get("reader")
        self._has_types = claim.verdicts[0] == "safe"
        self.prefers_witness = replay is not None or not self._has_types
        if build := claim.program.reading.build:
            self.other_inputs = build.digest
        if build and replay:
            for file in build.files:
                check_destination(replay, "replay script", file)

    def views(self) -> Sequence[View]:
        return self.formulas.views

    def further_views(self) -> Sequence[View]:
        return self.formulas.further_views

    def routes(self) -> Sequence[Route]:
        weight = _CELLS_WITH_CONTRACTS if self.program.reading.contracts else _CELLS
        route = Route("cells", lambda: self.formulas.cells, "refinement", "quantified", weight)
        return [route] if self.formulas.has_cells else []

    def searches(self) -> Sequence[Search]:
        nodes = traversal.walk(self.program.whole)
        has_recursion = any(isinstance(node, core.Let) and node.definition.recursive for node in nodes)
        has_recursion |= "^" in self.program.operations
        has_data = self.formulas.has_data
        is_specified = self.program.reading.contracts or "assert" in self.program.operations or self.is_termination
        is_likely = has_data and is_specified and not self.formulas.has_cells
        weight, after = _INDUCTION if is_likely else _UNLIKELY_INDUCTION
        after *= not self._lemmas and not self.program.reading.contracts
        induction = [Search("induction", self._induce, weight, True, after)] if has_recursion or has_data else []
        mixed = [Search("mixed", self._mix, _MIXED[0], True, _MIXED[1])] if has_data and not self.is_termination else []
        return [*super().searches(), *induction, *mixed]

    def _induce(self, seed: int) -> Witness:
        from hflz_ocaml.induction.search import search

        return search(self.claim.by_induction.translation(), self.claim.runner, self._lemmas, seed)

    def _mix(self, seed: int) -> Witness:
        from hflz_ocaml.induction import mixing, search

        return mixing.search(
            self.claim.by_induction, partial(search.search, runner=self.claim.runner, lemmas=self._lemmas, seed=seed)
        )

    def explain(self, evidence: "Witness | ClauseEvidence") -> Sequence[str]:
        if not isinstance(evidence, Witness) or not is_by_induction(evidence):
            return super().explain(evidence)
        from hflz_ocaml.induction.explanation import explain

        return explain(*self.claim.by_induction.proof(evidence.data), self.is_termination)

    def explains_by_types(self, witness: Witness | None) -> bool:
        return self._has_types and not (witness and is_by_induction(witness))

    def take_hints(self, hints: Source) -> bool:
        if not any(line.startswith(("let ", "# Lemmas")) for line in hints.text.split("\n")):
            return False
        from hflz_ocaml.induction.hints import read_lemmas

        pasted = {self.verdicts[0], *self.report(True, None)}
        self._lemmas = read_lemmas(hints, pasted, self.program, self._reader)
        self.warnings = [*self.warnings, *self._lemmas.warnings]
        return True

    def signatures(self, view: View) -> Sequence["Signature"]:
        from hflz_ocaml.encoding.signatures import signatures

        found = self.formulas.translation_of(view)
        return signatures(found) if found else ()

    def reservations(self) -> Sequence[str]:
        if not self.program.reading.contracts:
            return self.claim.unchecked()
        from hflz_ocaml.running.searches.preconditions import NEVER_MET, never_met

        unmet = () if self.claim.unchecked() else never_met(self.program)
        return [*self.claim.unchecked(), *[f"{self.program.place(at)}: {NEVER_MET.format(name)}" for at, name in unmet]]

    def checks(self) -> Sequence[Check]:
        return [*[Check(each, None) for each in self.claim.unchecked()], *self._checks()]

    def _checks(self) -> Sequence[Check]:
        if not self.formulas.translation_of(self.views()[0]):
            return [Check(f"{self.program.source.name}: the program has no formula: {self.formulas.obstacle}", None)]
        opaque = dict.fromkeys(self.formulas.opaque)
        unchecked = {each.at for each in self.program.reading.unchecked}
        sites = [site for site in self.formulas.sites if site not in opaque and not self.is_termination]
        sites = [site for site in sites if site[0] not in unchecked]
        place, guessed = self.program.place, self.formulas.unmodelled
        closed = [(at, what) for at, what in opaque if at not in unchecked]
        own = [Check(f"{place(at)}: {what}, and no proof or run gets past it", None) for at, what in closed]
        own += [Check(f"{place(at)}: {what}", partial(self.formulas.only, (at, what))) for at, what in sites]
        return own + [
            Check(f"{place(at)}: {name} has no model, so it may give any result", None) for at, name in guessed
        ]

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        if witness and not holds:
            return [*self.failure_report(witness), *self._namesakes(), *self._skipped(), *self.claim.unchecked()]
        lines = [f"{key}: {value}" for key, value in self.info().items()]
        lines += self._proved() if holds else ()
        if not holds and len(self.program.platforms) > 1:
            lines.append(f"note: this is shown for {describe(self.program.platforms[0])}")
        if not holds and self._replay is not None:
            lines.append("no replay script: the proof shows that some run is endless, but gives none")
        if holds and (uncovered := self.program.interface.uncovered):
            more = f" and {len(uncovered) - _MOST_NAMED} more" if len(uncovered) > _MOST_NAMED else ""
            lines.append(f"not covered, since no run calls them: {', '.join(uncovered[:_MOST_NAMED])}{more}")
        if holds and (functors := self.program.reading.unapplied):
            lines.append(f"not covered, since nothing applies these functors: {', '.join(functors)}")
        if holds and (classes := self.program.reading.classes):
            lines.append(f"not covered, since no run makes their objects: {', '.join(classes)}")
        if holds and (holders := self.program.interface.holding_code()):
            lines.append(f"not covered: a caller's use of the code inside {', '.join(holders[:_MOST_NAMED])}")
        return [*lines, *self._namesakes(), *self._assumptions(holds)]

    def _proved(self) -> Sequence[str]:
        has_checks = not self.is_termination and self.formulas.translation_of(self.views()[0])
        return [f"checks proved: {len(self.formulas.sites)}"] if has_checks else []

    def _namesakes(self) -> list[str]:
        """`ocaml` ignores the files beside a script, while `ocamlc` would take them."""
        found = {} if self.program.reading.build else namesakes(self.program.source)
        standard = [(name, file) for name, file in found.items() if is_standard(name)]
        return [f"note: `{name}` is the standard library's module here, and not {file}" for name, file in standard]

    def _assumptions(self, holds: bool) -> Iterator[str]:
        program = self.program
        integers = "63-bit integers that never overflow" if program.overflow else "mathematical integers"
        sizes = "array size, " if self.formulas.has_data else ""
        yield f"assuming {integers} and no machine limits (stack, {sizes}Random.int above 2^30)"
        yield from self._skipped()
        for each in sorted(self._about_the_outside()) if holds else ():
            yield f"assuming that {each}" + (
                ", unless a handler catches that" if each.endswith("fails") and not program.ideal else ""
            )
        is_polymorphic = any(entry.export.generics for entry in program.entries)
        if holds and is_polymorphic and not program.ideal and not program.operations.isdisjoint(ORDERINGS):
            yield "assuming that polymorphic arguments compare as integers do, which functions and nan do not"
        if holds and program.interface.callbacks:
            yield "assuming that each function among the arguments returns, and neither calls nor changes anything"
        if holds and program.interface.builds_abstract_values:
            yield "assuming that abstract arguments share no mutable part, unless the interface makes them"
            yield "assuming that before the call, callers use only the functions that make or change its arguments"
        yield from [f"assuming that {each}" for each in program.reading.assumptions if holds]
        if holds and self.veto() and not program.overflow:
            yield "the proof is for unbounded integers; a search with 63 bits and inputs up to 10^6 found no failure"

    def _skipped(self) -> Iterator[str]:
        for at, what in self.program.skipped:
            definition = f"the definition at {self.program.place(at)}, which uses {what},"
            yield f"assuming that {definition} ends normally and changes nothing that the program uses"

    def _about_the_outside(self) -> set[str]:
        program = self.program
        given = {part.name for part in constituents([type for entry in program.entries for _, type in entry.params])}
        return {
            *program.assumptions,
            *(["no read fails"] if not program.operations.isdisjoint(READS) else []),
            *(["no operation on a file fails"] if not given.isdisjoint(["in_channel", "out_channel"]) else []),
        }

    def info(self) -> Mapping[str, str]:
        labels = list(dict.fromkeys([entry.label for entry in self.program.entries]))
        facts = self.program.reading.build.facts if self.program.reading.build else {}
        named = ", ".join(labels) or "none, only the top level"
        return {"entry points" if len(labels) > 1 else "entry point": named, **facts}
