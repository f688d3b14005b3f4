"""The figures by which contestants are compared."""

import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Literal, NamedTuple

from hflz.bench.contestants import BEST
from hflz.bench.problems import Key
from hflz.bench.results import FAULTS, Run, in_z3_words
from hflz_chc.support.source import InputError

SHORTEST = 0.001
"""A shorter time is taken for this where its logarithm is needed, or it divides."""


class Flag(NamedTuple):
    kind: str
    problem: Key
    detail: str

    def __str__(self) -> str:
        return f"{self.kind.upper()} {self.problem}: {self.detail}"


def flags_of(runs: Sequence[Run]) -> list[Flag]:
    """The faults among the runs on one problem. Where there is a label, a disagreement shows as a wrong answer."""
    flags = [Flag(run.outcome, run.key, _fault(run)) for run in runs if run.outcome in FAULTS]
    answers = [run for run in runs if run.verdict and run.expected is None]
    if len({run.verdict for run in answers}) > 1:
        detail = ", ".join(dict.fromkeys(f"{run.contestant} says {run.verdict}" for run in answers))
        flags.append(Flag("disagreement", answers[0].key, detail))
    return list(dict.fromkeys(flags))


def _fault(run: Run) -> str:
    if run.outcome == "wrong":
        return f"{run.contestant} says {run.verdict}, but the label is {run.expected}"
    return f"{run.contestant}: {run.message if run.outcome == 'crashed' else 'it ran past its time limit'}"


class Score(NamedTuple):
    """`times` are those of the solved problems, in rising order. `proved` of them are proofs."""

    times: Sequence[float]
    outcomes: Counter[str]
    proved: int
    unique: int
    par2: float

    @property
    def median(self) -> float | None:
        return statistics.median(self.times) if self.times else None


class Repeats(NamedTuple):
    """The runs of one contestant on one problem. An unsolved one is slower than any that is solved."""

    runs: Sequence[Run]
    fastest: Run
    median: Run
    slowest: Run

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Repeats":
        """One wrong answer stands for all. Of two in the middle the slower is taken, so solving takes a majority."""
        wrong = [run for run in runs if run.outcome == "wrong"]
        ranked = wrong or sorted(runs, key=lambda run: (run.outcome != "solved", run.seconds))
        return cls(runs, ranked[0], ranked[len(ranked) // 2], ranked[-1])


class Standings:
    """Runs by problem and contestant. They all have the same time limit, which may be lower than those `given`.

    In `problems`, the median run stands for its repeats. `best` is the name of the virtual best.
    """

    def __init__(self, runs: Sequence[Run], best: str = BEST, given: Iterable[float] = ()) -> None:
        self.runs, self.timeout, self.best = runs, runs[0].timeout, best
        self.rescored_from = sorted(set(given) - {self.timeout})
        self.contestants = list(dict.fromkeys(run.contestant for run in runs))
        self.names = [*self.contestants, *([best] if len(self.contestants) > 1 else [])]
        grouped: dict[Key, dict[str, list[Run]]] = {}
        for run in runs:
            grouped.setdefault(run.key, {}).setdefault(run.contestant, []).append(run)
        self.repeats = {key: {name: Repeats.of(own) for name, own in each.items()} for key, each in grouped.items()}
        self.problems = {key: {name: own.median for name, own in each.items()} for key, each in self.repeats.items()}
        self.repeat_counts = {len(own) for each in grouped.values() for own in each.values()}
        self.is_repeated = self.repeat_counts != {1}
        self.suites: dict[str, list[Key]] = {}
        for key in self.problems:
            self.suites.setdefault(key.suite, []).append(key)
        self.flags = [flag for each in grouped.values() for flag in flags_of([*chain(*each.values())])]

    @cached_property
    def common(self) -> list[Key]:
        """The problems that every contestant solved."""
        return [
            key
            for key, runs in self.problems.items()
            if len(runs) == len(self.contestants) and all(run.outcome == "solved" for run in runs.values())
        ]

    def scores(
        self, keys: Iterable[Key], repeat: Literal["fastest", "median", "slowest"] = "median"
    ) -> dict[str, Score]:
        """Each contestant that ran any of these problems, over those that it ran; and the virtual best, over all."""
        runs: dict[str, list[Run]] = {name: [] for name in (*self.contestants, self.best)}
        unique: Counter[str] = Counter()
        for key in keys:
            rivals: list[Run] = [getattr(each, repeat) for each in self.repeats[key].values()]
            for run in rivals:
                runs[run.contestant].append(run)
            solvers = [run for run in rivals if run.outcome == "solved"]
            runs[self.best].append(min(solvers or rivals, key=lambda run: run.seconds))
            if len(solvers) == 1:
                unique[solvers[0].contestant] += 1
        return {name: self._score(runs[name], unique[name]) for name in self.names if runs[name]}

    def _score(self, runs: Sequence[Run], unique: int) -> Score:
        solved = [run for run in runs if run.outcome == "solved"]
        times = sorted(run.seconds for run in solved)
        par2 = (sum(times) + 2 * self.timeout * (len(runs) - len(solved))) / len(runs)
        proved = sum(run.is_proof for run in solved)
        return Score(times, Counter(run.outcome for run in runs), proved, unique, par2)


def merged(files: Mapping[str, Sequence[Run]], pool: bool = False) -> list[Run]:
    """The runs of several files. A name that stands for different things gets the name of each file.

    With `pool`, runs of the same solver on the same problem are repeats of one contestant.
    """
    first: dict[Key, tuple[str, Run]] = {}
    by_name: dict[str, list[Run]] = {}
    timeout = next(run.timeout for runs in files.values() for run in runs)
    every = [run for runs in files.values() for run in runs]
    queries = {run.sha256 for run in every if run.is_query}
    # An older label of a query may be in either word.
    labels = {run.key: run.expected for run in every if run.expected and (run.is_query or run.sha256 not in queries)}
    for path, runs in files.items():
        for run in runs:
            other, earlier = first.setdefault(run.key, (path, run))
            if run.timeout != timeout:
                advice = f"--timeout {min(each.timeout for each in every):g} rescores them all"
                raise InputError(
                    f"these results had --timeout {run.timeout:g}, but the first had {timeout:g}; {advice}", path
                )
            if run.sha256 != earlier.sha256:
                raise InputError(f"the problem {run.key} is not the same as in {other}", path)
            by_name.setdefault(run.contestant, []).append(run)
    clashing = {
        name
        for name, runs in by_name.items()
        if len({(run.solver, run.limits) for run in runs}) > 1
        or (not pool and len({(run.key, run.repeat) for run in runs}) < len(runs))
    }
    stems = {path: os.path.splitext(os.path.basename(path))[0] for path in files}
    tags = stems if len(set(stems.values())) == len(files) else {path: path for path in files}
    joined = [
        run._replace(
            contestant=f"{run.contestant} ({tags[path]})" if run.contestant in clashing else run.contestant,
            expected=labels.get(run.key),
        )
        for path, runs in files.items()
        for run in in_z3_words(runs, queries)
    ]
    if not pool:
        return joined
    numbers: defaultdict[tuple[Key, str], Iterator[int]] = defaultdict(lambda: count(1))
    return [run._replace(repeat=next(numbers[run.key, run.contestant])) for run in joined]
