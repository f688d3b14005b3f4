"""Chooses the next program to run: a new one, a long walk, or a kept one with some change."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from heapq import nlargest
from operator import itemgetter
from typing import Any

from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.audit.witnesses.checker.programs import Program, Step, Text, subterms
from hflz_ocaml.audit.witnesses.search.carrying import Carrier, kinship
from hflz_ocaml.audit.witnesses.search.corpus import USUAL_STEPS, Corpus, Entry, known_text
from hflz_ocaml.audit.witnesses.search.coverage import EQUAL, GREATER, LESS, OUTCOMES
from hflz_ocaml.audit.witnesses.search.editing import connected, pruned
from hflz_ocaml.audit.witnesses.search.generation import SIZE, Builder, Unmakeable, Workshop
from hflz_ocaml.audit.witnesses.search.mutation import Mutator
from hflz_ocaml.audit.witnesses.search.sweeps import Sweep
from hflz_ocaml.audit.witnesses.search.trials import Trials
from hflz_ocaml.audit.witnesses.search.walks import Walk, operations

_WORK_PER_PROGRAM, _WORK_PER_STEP, _CHEAP_WORK = 25, 6, 100
_WORK_BEFORE_WALKS, _SHARE_OF_WALKS = 1000, 0.4
_WORK_BEFORE_STUCK, _SLOWDOWN = 2000, 5
_TEXTS, _MOST_WRITERS = ("string", "bytes"), 16
_MOST_STARTS = 6
_NOISES, _MOST_MODELS = (0.0, 0.1, 0.0, 0.3, 0.2), 4
_MOST_CARRIED_SITES, _MOST_SWEPT_SITES = 5, 3
_SHARE_OF_NEAR, _SHARE_OF_SWEEPS = 0.7, 0.4
_HUGE_SHARES = 0.015, 0.25


class Fuzzer:
    def __init__(self, workshop: Workshop, trials: Trials, corpus: Corpus, targets: Sequence[str]) -> None:
        self._workshop, self._trials, self._corpus, self._targets = workshop, trials, corpus, targets
        self._random, self._mutator, self._names = workshop.random, Mutator(workshop), list(workshop.names)
        self._operations = {name: operations(workshop, name) for name in targets}
        self._spent, self._walked = Counter[str](), Counter[str]()
        self._sweeps = {name: Sweep(workshop, trials, corpus, name) for name in targets}
        self._swept = Counter[str]()
        self._carried_over = Counter[tuple[str, Site, str]]()

    def learn_texts(self) -> None:
        """Call the functions that write texts, if the targets read some, or work on what has."""
        catalogue = self._workshop.catalogue
        readers = {each for name in self._targets if self._corpus.is_open(name) for each in self._operations[name]}
        taken = [type for name in readers.union(self._targets) for type in catalogue.taken(name)]
        if any(type.name in _TEXTS for type in taken):
            steps = {name: catalogue.arrows(catalogue.signature(name)) for name in self._names}
            writers = [name for name, own in steps.items() if own and own[-1].args[1].name in _TEXTS]
            writers.sort(key=lambda name: kinship(name, self._targets[0])[1], reverse=True)
            for name in 2 * writers[:_MOST_WRITERS]:
                self._try(name, [])

    def search(self, work: int, for_overflow: int) -> None:
        """Until the trials have done that much in all. The function that has had the least is next.

        One that is not open gets `for_overflow` in all, if it may overflow.
        """
        trials, corpus, spent = self._trials, self._corpus, self._spent
        while trials.work < work:
            hunted = [name for name in self._targets if corpus.aims[name].may_overflow and spent[name] < for_overflow]
            if not (wanted := [name for name in self._targets if corpus.is_open(name) or name in hunted]):
                return
            if all(self._is_stuck(name) and spent[name] > work for name in wanted):
                return
            name, before = min(wanted, key=spent.__getitem__), trials.work
            is_hunt = not corpus.is_open(name) or self._random.random() < (0.2 if name in hunted else 0.03)
            self._workshop.literals.huge_share = _HUGE_SHARES[is_hunt]
            if (
                corpus.is_open(name)
                and self._swept[name] < _SHARE_OF_SWEEPS * spent[name]
                and self._sweeps[name].step()
            ):
                self._swept[name] += trials.work - before
            elif self._is_due_to_walk(name):
                self._walk(name)
                self._walked[name] += trials.work - before
            else:
                self._try(name if self._random.random() < 0.9 else self._random.choice(self._names), wanted)
            spent[name] += (trials.work - before) * (_SLOWDOWN if self._is_stuck(name) else 1)

    def carry(self, tries: int, work: int) -> None:
        """Try known failures on the targets that lack their sites. The tries go round, since each success helps."""
        corpus, done = self._corpus, self._carried_over
        for _ in range(tries):
            for name, site in [(each, own) for each in self._targets for own in corpus.lacking[each]]:
                examples = [each for each in corpus.examples.get(site, {}).values() if each.function != name]
                # Of a function that lacks many sites, each gets fewer tries.
                is_due = self._random.random() * len(corpus.lacking[name]) < _MOST_CARRIED_SITES
                if examples and is_due and site in corpus.lacking[name] and self._trials.work < work:
                    models = nlargest(_MOST_MODELS, examples, key=partial(self._suitability, name))
                    ranked = [(done[name, site, each.function] * rank, each) for rank, each in enumerate(models, 1)]
                    example = min(ranked, key=itemgetter(0))[1]
                    count = done[key := (name, site, example.function)]
                    done[key] += 1
                    self._run_carried(example, name, _NOISES[count % len(_NOISES)])

    def sweep(self, work: int) -> None:
        """After carrying: a witness often misses the site in another function by just one number."""
        corpus, trials, swept = self._corpus, self._trials, self._swept
        names = [name for name in self._targets if len(corpus.lacking[name]) <= _MOST_SWEPT_SITES]
        names = [name for name in names if any(site in corpus.examples for site in corpus.lacking[name])]
        while trials.work < work and (names := [*filter(corpus.is_open, names)]):
            name, before, found = min(names, key=swept.__getitem__), trials.work, len(corpus.found)
            if not self._sweeps[name].step():
                names.remove(name)
            swept[name] += trials.work - before
            if len(corpus.found) > found:
                self.carry(1, work)

    def _suitability(self, name: str, example: Entry) -> tuple[object, ...]:
        catalogue = self._workshop.catalogue
        own, other = catalogue.taken(name), catalogue.taken(example.function)
        is_namesake, closeness = kinship(example.function, name)
        shares_type = any(each.declaration and each in other for each in own)
        return own == other, is_namesake, shares_type, closeness, -example.work

    def _run_carried(self, example: Entry, name: str, noise: float) -> None:
        self._trials.work += _WORK_PER_PROGRAM + _WORK_PER_STEP * len(example.program)
        with suppress(Unmakeable):
            program = pruned(self._trials.interface, self._carried(example, name, noise))
            self._corpus.run(program, 4 * example.cost)

    def _carried(self, example: Entry, name: str, noise: float) -> Program:
        random, carrier = self._random, Carrier(self._workshop, noise)
        moves = random.random() < (0.9 if kinship(example.function, name)[0] else 0.5)
        step: Step | None = carrier.carry(example.program, example.function, name, moves)
        for _ in range(random.choice((1, 2, 4))):
            step = step and carrier.go_on(step)
        if (sharers := self._workshop.sharers.get(name)) and noise and random.random() < 0.6:
            builder = Builder(self._workshop, carrier.steps[:-1])
            builder.call(random.choice(sharers))
            return [*builder.steps, carrier.steps[-1]]
        return self._mutator.with_call(carrier.steps) if random.random() < noise else carrier.steps

    def _is_stuck(self, name: str) -> bool:
        """Whether no call of it has been seen to end, as when nothing can make its arguments."""
        return self._spent[name] > _WORK_BEFORE_STUCK and not self._corpus.of(name).has_ended

    def _is_due_to_walk(self, name: str) -> bool:
        is_due = self._walked[name] < _SHARE_OF_WALKS * (self._spent[name] - _WORK_BEFORE_WALKS)
        return is_due and bool(self._operations[name]) and self._corpus.is_open(name)

    def _walk(self, name: str) -> None:
        """Often from where one of the operations has first gone some way."""
        operations, start, cost = self._operations[name], list[Step](), 0
        entries = [
            each
            for operation in self._random.sample(operations, min(len(operations), 2))
            for each in self._corpus.of(operation).entries[-_MOST_STARTS:]
        ]
        if entries and self._random.random() < 0.6:
            # The more calls a way has needed, the less likely a walk is to get there by itself.
            entry = self._random.choices(entries, [min(len(connected(each.program)), 6) ** 2 for each in entries])[0]
            start, cost = list(entry.program) if self._workshop.sharers[name] else connected(entry.program), entry.cost
        self._corpus.run(Walk(self._workshop, self._trials, start).towards(name, operations), 3 * cost)

    def _try(self, name: str, others: list[str]) -> None:
        self._trials.work += _WORK_PER_PROGRAM
        try:
            program, cost = self._candidate(name)
            program = self._with_probes(program, others)
        except Unmakeable:
            return
        self._trials.work += _WORK_PER_STEP * len(program)
        fuel = self._corpus.most_fuel if self._random.random() < 0.02 else 3 * cost
        self._corpus.run(pruned(self._trials.interface, program), fuel)

    def _candidate(self, name: str) -> tuple[Program, int]:
        """A program that ends in a call of the function, and what its steps may cost."""
        random, corpus, entries = self._random, self._corpus, self._corpus.of(name).entries
        examples = [each for site in corpus.lacking.get(name, ()) for each in corpus.examples.get(site, {}).values()]
        if examples and random.random() < 0.4:
            model = max(random.choices(examples, k=2), key=partial(self._suitability, name))
            example = model.program
            texts = [
                each.data for each in subterms([arg for step in example for arg in step.args]) if isinstance(each, Text)
            ]
            if texts and entries and random.random() < 0.5:
                entry = self._choice(entries)
                return self._mutator.with_text(entry.program, random.choice(texts)), entry.cost
            return self._carried(model, name, random.choice(_NOISES[1:])), model.cost
        if entries and random.random() < 0.72:
            entry = self._choice(self._nearest(name))
            return self._mutant(entry), entry.cost
        if corpus.entries and random.random() < 0.4:
            entry = self._choice(corpus.entries)
            return self._transferred(entry.program, name), entry.cost
        builder, sharers = Builder(self._workshop), self._workshop.sharers.get(name, [])
        for _ in range(random.choice((0, 1, 2, 4)) if sharers else 0):
            builder.call(random.choice(sharers), SIZE - 2)
        self._call(builder, name)
        return builder.steps, 0

    def _nearest(self, name: str) -> list[Entry]:
        """Mostly the entries that have come near one of the sites which it lacks."""
        entries, lacking = self._corpus.of(name).entries, list(self._corpus.lacking.get(name, ()))
        if not lacking or self._random.random() > _SHARE_OF_NEAR:
            return entries
        at = self._random.choice(lacking).at
        return [each for each in entries if at in each.near] or entries

    def _choice(self, entries: list[Entry]) -> Entry:
        """Late ones have got further. A dear one is taken less often, so that all get about the same time."""
        random = self._random
        drawn = [entries[max(random.randrange(len(entries)), random.randrange(len(entries)))] for _ in range(3)]
        return random.choices(drawn, [1 / (each.work + _CHEAP_WORK) for each in drawn])[0]

    def _call(self, builder: Builder, name: str) -> None:
        step: Step | None = builder.call(name)
        for _ in range(self._random.choice((1, 2, 4))):
            step = step and builder.go_on(step)

    def _transferred(self, program: Program, name: str) -> Program:
        """The function is called after the last step, or in its place and with its arguments."""
        program = connected(program) if self._random.random() < 0.7 else program
        is_replaced = self._random.random() < 0.5
        builder = Builder(self._workshop, program[:-1] if is_replaced else program)
        builder.reuse = 0.85 if is_replaced else 0.5
        builder.imitate(program[-USUAL_STEPS:])
        self._call(builder, name)
        return builder.steps

    def _mutant(self, entry: Entry) -> Program:
        random, program = self._random, entry.program
        if len(program) > 2 and random.random() < (0.1 if self._mutator.sharers(program) else 0.7):
            program = connected(program)
        if (builder := Builder(self._workshop, program)).go_on(program[-1]) and random.random() < 0.3:
            return builder.steps
        if entry.comparisons and random.random() < 0.45 and (operands := self._operands(entry)):
            return self._mutator.steered(program, *operands)
        for _ in range(random.choice((1, 1, 1, 2, 2, 3, 5))):
            program = pruned(self._trials.interface, self._mutator.varied(program)) or program
        return program

    def _operands(self, entry: Entry) -> tuple[Any, Any] | None:
        """An operand, and what would give its comparison another outcome, if possible a new one."""
        random, covered = self._random, self._corpus.of(entry.function).covered
        for _ in range(6):
            feature, (left, right) = random.choice(entry.comparisons)
            outcome = random.choice((LESS, EQUAL, EQUAL, GREATER))
            if feature - feature % OUTCOMES + outcome not in covered:
                break
        if random.random() < 0.3:
            left, right, outcome = right, left, GREATER - outcome
        if isinstance(left, int | float) and isinstance(right, int | float):
            return left + 0, right + (outcome - EQUAL) * random.choice((1, 1, 1, 1, 2, 100))
        texts = known_text(left), known_text(right)
        return None if None in texts else texts

    def _with_probes(self, program: Program, names: list[str]) -> Program:
        """Once a state has been built, it costs little to try other functions on it."""
        if len(program) < 3 or self._random.random() < 0.6:
            return program
        builder = Builder(self._workshop, program)
        held = {type.declaration for _, type in builder.available() if type.declaration}
        takers = [name for name in names if any(name in self._workshop.users(each) for each in held)]
        for name in self._random.sample(takers, min(len(takers), 2)):
            builder.call(name, 1)
        return builder.steps
