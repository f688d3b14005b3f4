"""The corpus of the fuzzer: the programs that take some function a new way, and those that fail at a site."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.audit.witnesses.checker.confirming import counts
from hflz_ocaml.audit.witnesses.checker.programs import Program, Result, Step, Text, function_of, is_huge, results_in
from hflz_ocaml.audit.witnesses.search.editing import connected
from hflz_ocaml.audit.witnesses.search.generation import Workshop
from hflz_ocaml.audit.witnesses.search.trials import Trial, Trials
from hflz_ocaml.ir.units import Application
from hflz_ocaml.running.values import BYTES, STRING, Value, is_block, text_of

USUAL_STEPS = 14
_FIRST_FUEL, _FEWEST_HOPELESS = 300, 3
_LONGEST_LEARNT, _MOST_LEARNT_PARTS = 300, 12


class Entry(NamedTuple):
    """The last step calls the `function`, and makes the `comparisons`, by feature.

    The dearest step has this `cost` in fuel, and the whole run takes this much `work`. The last step comes
    `near` the sites at these places.
    """

    program: Program
    function: str
    comparisons: list[tuple[int, tuple[Value, Value]]]
    cost: int
    work: int
    near: Collection[int] = ()


class Aim(NamedTuple):
    """The `open` sites of a function have neither proof nor witness. The `known` ones say if their witness is huge.

    If it `may_overflow`, a site that is proved for unbounded integers may have a witness all the same.
    """

    open: Collection[Site]
    known: Mapping[Site, bool]
    may_overflow: bool = False


class Record:
    """Of one function. `ways` has the position among the `entries` of each set of features that is there."""

    def __init__(self) -> None:
        self.covered: set[int] = set()
        self.entries: list[Entry] = []
        self.ways: dict[int, int] = {}
        self.fuel, self.has_ended, self.given_up = _FIRST_FUEL, False, 0

    def adapt(self, trial: Trial) -> None:
        """The usual fuel of a function is a few times what it first needed."""
        self.given_up += not trial.has_ended and not trial.is_out_of_fuel
        if not self.has_ended and (trial.has_ended or trial.is_out_of_fuel):
            self.fuel, self.has_ended = max(self.fuel, 4 * trial.cost), trial.has_ended


class Corpus:
    """`found` has the new witnesses, for the functions that there are `aims` for. No step gets over `most_fuel`."""

    def __init__(self, workshop: Workshop, trials: Trials, aims: Mapping[str, Aim], most_fuel: int) -> None:
        self._workshop, self._trials, self.aims, self.most_fuel = workshop, trials, aims, most_fuel
        self._records: dict[str, Record] = {}
        self.entries: list[Entry] = []
        self.found: dict[tuple[str, Site], Entry] = {}
        self.examples: dict[Site, dict[str, Entry]] = {}
        """For each function that has failed there, the cheapest program."""
        self.lacking = {name: dict.fromkeys(aim.open) for name, aim in aims.items()}
        self.last_news = 0
        """The work that had been done by the last run that took an open function a new way."""

    def of(self, name: str) -> Record:
        if name not in self._records:
            self._records[name] = Record()
        return self._records[name]

    def is_open(self, name: str) -> bool:
        return bool(self.lacking.get(name))

    def run(self, steps: Iterable[Step], fuel: int = 0) -> None:
        """Each step is run before the next is asked for."""
        trials, done, dearest, start = self._trials, list[Step](), 0, self._trials.work
        trials.begin()
        left_out = set[int]()
        for step in steps:
            name = step.head if isinstance(step.head, str) else function_of(done, step) or ""
            record = self.of(step.head.path if isinstance(step.head, Application) else name)
            # A callback asks for a result only when it is called, so the trial would not notice the lack.
            lacks_step = left_out and any(each.number in left_out for each in results_in(step))
            if lacks_step or (trial := trials.attempt(step, min(max(fuel, record.fuel), self.most_fuel))) is None:
                left_out.add(step.number)
                continue
            done.append(step)
            dearest = max(dearest, trial.cost)
            record.adapt(trial)
            if record.given_up >= _FEWEST_HOPELESS:
                hopeless = self._workshop.hopeless
                (hopeless.discard if record.has_ended else hopeless.add)(name)
            if name and not trial.is_out_of_fuel:
                self._consider(record, Entry(done, name, [], dearest, trials.work - start))
            if trial.site:
                self._note_failure(Entry(list(done), name, [], dearest, trials.work - start), trial.site)
            if not trial.has_ended:
                return

    def _consider(self, record: Record, entry: Entry) -> None:
        """A program that goes the same way as a kept one replaces that if it is cheaper."""
        seen = self._trials.seen
        is_new, way = not record.entries or not seen.keys() <= record.covered, hash(frozenset(seen))
        if not is_new and (way not in record.ways or record.entries[record.ways[way]].work <= entry.work):
            return
        comparisons = [(feature, operands) for feature, operands in seen.items() if operands]
        approaches = self._trials.approaches
        near = {at for feature in approaches.keys() & seen.keys() for at in approaches[feature]}
        entry = entry._replace(program=list(entry.program), comparisons=comparisons, near=near)
        if not is_new:
            record.entries[record.ways[way]] = entry
            return
        record.ways[way] = len(record.entries)
        record.covered.update(seen)
        record.entries.append(entry)
        self.entries.append(entry)
        if self.is_open(entry.function):
            self.last_news = self._trials.work
        for arg in entry.program[-1].args:
            if isinstance(arg, Text) and len(arg.data) < _LONGEST_LEARNT:
                self._workshop.literals.learn(arg.data)
        if (number := entry.program[-1].number) in self._trials.results:
            self._learn(self._trials.results[number])
            self._stock(connected(entry.program))

    def _stock(self, program: Program) -> None:
        """With what the last step has returned or, failing that, may have changed."""
        catalogue, last = self._workshop.catalogue, program[-1]
        results = [(Result(last.number, path), type) for path, type in catalogue.parts(catalogue.result(last))]
        passed = zip(last.args, catalogue.parameters(last.type), strict=False)
        for result, type in results or [(arg, type) for arg, type in passed if isinstance(arg, Result)]:
            if len(program) <= USUAL_STEPS and self._trials.is_present(result):
                self._workshop.keep(program, result, type)

    def _learn(self, value: Value) -> None:
        """What one function writes, another may read."""
        parts = [value]
        for position, part in enumerate(parts):
            if (text := known_text(part)) is not None:
                self._workshop.literals.learn(text)
            elif type(part) is int:
                self._workshop.literals.learn(part)
            elif is_block(part) and position < _MOST_LEARNT_PARTS and part and not part[0].declaration.hidden:
                parts += part[1:4]

    def _note_failure(self, entry: Entry, site: Site) -> None:
        name, program = entry.function, entry.program
        examples = self.examples.setdefault(site, {})
        if len(program) <= USUAL_STEPS and (name not in examples or entry.work < examples[name].work):
            examples[name] = entry
        if name not in self.aims or not self.aims[name].known.get(site, True):
            return
        old = self.found.get((name, site))
        if old and site not in self.lacking[name] and not is_huge(old.program):
            self.found[name, site] = entry if 2 * entry.work < old.work and not is_huge(program) else old
            return
        huge = is_huge(program)
        if (huge and site in self.aims[name].known) or not counts(program, self._trials.exposures[name], site):
            return
        # Another huge one may shrink to an ordinary one.
        if not huge or not old or self._workshop.random.random() < 0.2:
            self.settle(site, entry)

    def settle(self, site: Site, entry: Entry) -> None:
        self.found[entry.function, site] = entry
        if site in self.lacking[entry.function] and not is_huge(entry.program):
            del self.lacking[entry.function][site]
            self.last_news = self._trials.work


def known_text(value: Value) -> bytes | None:
    is_text = is_block(value) and 0 < len(value) < _LONGEST_LEARNT and value[0].original in (STRING, BYTES)
    return text_of(value) if is_text and all(isinstance(code, int) for code in value[1:]) else None
