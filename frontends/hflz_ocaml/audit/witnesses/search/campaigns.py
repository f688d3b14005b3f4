"""Search for the witnesses of one task: fuzzing, in turn with Z3 at the greater efforts, and then shrinking."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from hflz_chc.evidence import Rejected
from hflz_ocaml.audit.verdicts.sites import Exposure, Site
from hflz_ocaml.audit.verdicts.tasks import Json
from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.confirming import WitnessChecker
from hflz_ocaml.audit.witnesses.checker.decoding import decode
from hflz_ocaml.audit.witnesses.checker.programs import Program, Term, is_huge, subterms
from hflz_ocaml.audit.witnesses.search.catalogue import Catalogue
from hflz_ocaml.audit.witnesses.search.corpus import Aim, Corpus, Entry
from hflz_ocaml.audit.witnesses.search.coverage import CoveringMachine
from hflz_ocaml.audit.witnesses.search.editing import encode, renumbered
from hflz_ocaml.audit.witnesses.search.fuzzing import Fuzzer
from hflz_ocaml.audit.witnesses.search.generation import Workshop
from hflz_ocaml.audit.witnesses.search.literals import Literals
from hflz_ocaml.audit.witnesses.search.shrinking import Shrinker
from hflz_ocaml.audit.witnesses.search.survey import Survey
from hflz_ocaml.audit.witnesses.search.trials import Trials
from hflz_ocaml.running.files import NULL_DEVICE

_TURNS, _SHARE_OF_SOLVER, _WORK_TO_LEARN_TEXTS = 4, 0.3, 5_000
_WORK_TO_SHRINK, _RUNS_TO_SHRINK, _MOST_WORK_TO_SHRINK = 4000, 40, 30_000
_WORK_TO_SHRINK_ALL, _CARRIES = 200_000, 3


class Plan(NamedTuple):
    """To search for the sites of the `targets` by calling the `names`. It takes `work`, or twice that if it pays.

    A target that is not open gets the work `for_overflow`. With a number of `carries`, the search only tries known
    witnesses on the targets, each that often, and sweeps what comes of that.
    """

    targets: Sequence[str]
    names: Sequence[str]
    aims: Mapping[str, Aim]
    seed: str
    work: int
    for_overflow: int
    most_fuel: int
    uses_solver: bool
    carries: int = 0
    models: Sequence[str] = ()
    """Other functions that have failed at sites of the targets."""


class Equipment(NamedTuple):
    """What all the searches on one subject share."""

    catalogue: Catalogue
    survey: Survey
    machine: CoveringMachine
    checker: WitnessChecker
    exposures: Mapping[str, Exposure]


class Campaign:
    def __init__(self, equipment: Equipment, plan: Plan) -> None:
        self._equipment, self._plan = equipment, plan
        catalogue, random = equipment.catalogue, Random(plan.seed)
        literals = Literals(random, equipment.survey.constants(plan.names))
        self._workshop = Workshop(catalogue, literals, random, dict.fromkeys(plan.names))
        self._workshop.sharers = {name: equipment.survey.sharers(name, plan.names) for name in plan.targets}
        for name, sharers in self._workshop.sharers.items():
            if likely := equipment.survey.installers(name, sharers, {site.at for site in plan.aims[name].open}):
                sharers += likely * (len(sharers) // len(likely))
        self._workshop.opens_files = NULL_DEVICE in equipment.survey.constants(plan.targets)
        self._trials = Trials(catalogue.interface, equipment.machine, equipment.exposures)
        self._corpus = Corpus(self._workshop, self._trials, plan.aims, plan.most_fuel)
        self._shrunk: dict[tuple[str, Site], Entry] = {}
        self._given: dict[tuple[str, Site], Entry] = {}

    def start_from(self, witness: Json) -> None:
        """One that an earlier task has found, perhaps for a function that the targets call."""
        with suppress(Rejected):
            program = self._grounded(decode(self._equipment.catalogue.interface, witness))
            for term in subterms([arg for step in program for arg in step.args]):
                if isinstance(term, programs.Text):
                    self._workshop.literals.learn(term.data)
            self._corpus.run(program := renumbered(program, self._workshop.numbers), self._plan.most_fuel)
            self._given |= {key: each for key, each in self._corpus.found.items() if each.program[-1] is program[-1]}

    def _grounded(self, program: Program) -> Program:
        ground = self._equipment.catalogue.ground

        def visit(term: Term) -> Term:
            term = term._replace(type=ground(term.type)) if isinstance(term, programs.Invoke) else term
            return term._replace(items=tuple(map(visit, term.items))) if isinstance(term, programs.Compound) else term

        return [step._replace(type=ground(step.type), args=tuple(map(visit, step.args))) for step in program]

    def witnesses(self) -> list[Json]:
        plan, self._trials.work = self._plan, 0
        fuzzer = Fuzzer(self._workshop, self._trials, self._corpus, plan.targets)
        if plan.carries:
            fuzzer.carry(plan.carries, plan.work)
            fuzzer.sweep(plan.work)
            fuzzer.carry(_CARRIES, self._trials.work + plan.work // _TURNS)
        else:
            self._explore(fuzzer)
        self._shrink(only_huge=False)
        return [witness for (_, site), entry in self._shrunk.items() if (witness := self._confirmed(entry, site))]

    def _explore(self, fuzzer: Fuzzer) -> None:
        plan, trials, corpus, share = self._plan, self._trials, self._corpus, self._plan.work // _TURNS
        if plan.work > _WORK_TO_LEARN_TEXTS:
            fuzzer.learn_texts()
        solving = self._solving() if plan.uses_solver else None
        for turn in range(2 * _TURNS):
            if turn >= _TURNS and (
                corpus.last_news < trials.work - share or not any(map(corpus.is_open, plan.targets))
            ):
                break
            fuzzer.search(trials.work + share, plan.for_overflow)
            limit = trials.work + share * _SHARE_OF_SOLVER
            while solving and trials.work < limit and next(solving):
                pass
            fuzzer.carry(_CARRIES, trials.work + share // 4)
            if turn == 1:
                self._shrink(only_huge=True)

    def _solving(self) -> Iterator[bool]:
        """Takes a small step each time, and says whether there was one to take. The latest entries go first."""
        from hflz_ocaml.audit.witnesses.search.concolic import Concolic

        concolic, corpus, plan = Concolic(self._trials, self._equipment.machine), self._corpus, self._plan
        pending, known = list[Entry](), 0
        while True:
            pending += [each for each in corpus.entries[known:] if each.function in plan.targets]
            known = len(corpus.entries)
            if not pending:
                yield False
                continue
            entry = pending.pop()
            if (is_open := corpus.is_open(entry.function)) or plan.aims[entry.function].may_overflow:
                for program in concolic.variants(entry, not is_open or is_huge(entry.program)):
                    corpus.run(program, 3 * entry.cost)
                    yield True
            yield True

    def _shrink(self, only_huge: bool) -> None:
        corpus, trials, before = self._corpus, self._trials, self._trials.work
        for (name, site), entry in list(corpus.found.items()):
            is_done = entry is self._shrunk.get((name, site)) or entry is self._given.get((name, site))
            if not is_done and (not only_huge or is_huge(entry.program)):
                wanted = _WORK_TO_SHRINK + _RUNS_TO_SHRINK * entry.work
                work = max(
                    min(wanted, _MOST_WORK_TO_SHRINK, _WORK_TO_SHRINK_ALL - trials.work + before), _WORK_TO_SHRINK
                )
                shrinker = Shrinker(self._equipment.catalogue, trials, entry.program, site, 2 * entry.cost + 200, work)
                self._shrunk[name, site] = entry._replace(program=shrinker.shrunk())
                corpus.settle(site, self._shrunk[name, site])
        trials.work = before

    def _confirmed(self, entry: Entry, site: Site) -> Json:
        """The checker infers types where the search has chosen them, so it may refuse a program."""
        witness = encode(entry.program)
        try:
            self._equipment.checker.confirm(witness)
        except Rejected:
            return None
        return witness
