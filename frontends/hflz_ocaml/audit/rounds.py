"""Checks the evidence of earlier audits, and then searches in rounds of growing effort, on all cores."""

import heapq
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hflz.support.messages import Log, Progress, Tell
from hflz_ocaml.audit.history import Record
from hflz_ocaml.audit.methods import METHODS, ROUNDS, WITNESSES, Round
from hflz_ocaml.audit.reach import Frontier
from hflz_ocaml.audit.verdicts.certificate import Step
from hflz_ocaml.audit.verdicts.tasks import Facts, Task
from hflz_ocaml.audit.work import Audit
from hflz_ocaml.audit.workers import Order, Reply, Workers

_SECONDS_BETWEEN_NEWS, _SECONDS_BETWEEN_SAVES = 0.2, 5
_FIRST_EFFORT_FOR_PATIENCE, _LEAST_PATIENCE, _SHARE_FOR_PATIENCE = 3, 10, 1 / 6
"""From this effort on, a method gives up on open sites after so many seconds of CPU time in which it settles none."""
_LEAST_PROMISE, _LARGEST_QUICK = 0.1, 100


class _Job:
    """A search, or the check of a `record`. It has the `stakes` of each site that was open when its round began."""

    def __init__(self, audit: Audit, method: str, task: Task, effort: int = 0, record: Record | None = None) -> None:
        self.audit, self.method, self.task, self.effort, self.record = audit, method, task, effort, record
        self.marks: Sequence[str] = ()
        self.stakes = audit.knowledge.shares(task.aims) if task.settles else {}
        self.awaited = 0
        self.followers: list[int] = []
        self.facts: Facts = {}

    @property
    def rank(self) -> float:
        """The cost of deciding a function."""
        return self.task.size / max(sum(self.stakes.values()), _LEAST_PROMISE) if self.task.aims else self.task.size

    @property
    def is_quick(self) -> bool:
        """Whether it is small, if only for the number of functions that it may decide."""
        return min(self.task.size, self.rank) < _LARGEST_QUICK and not self.task.needs

    @property
    def gain(self) -> float:
        return sum([share for aim, share in self.stakes.items() if not self.audit.knowledge.is_open(*aim)])

    @property
    def is_overtaken(self) -> bool:
        """A witness does not overtake the search for one, so that the report does not depend on which ends first."""
        knowledge = self.audit.knowledge
        if not self.stakes or len(self.stakes) < sum([len(each) or 1 for each in self.task.aims.values()]):
            return False
        if self.method == WITNESSES:
            return all(knowledge.is_proved(*aim) for aim in self.stakes)
        return not any(knowledge.is_open(*aim) for aim in self.stakes)


class _Queue:
    """The jobs of a round that can start. The method that has so far gained most for its time goes first."""

    def __init__(self, jobs: Sequence[_Job]) -> None:
        self._jobs, self._ready = jobs, defaultdict[str, list[tuple[float, int]]](list)
        self._gains, self._seconds = defaultdict[str, float](lambda: 1), defaultdict[str, float](lambda: 1)
        positions: dict[tuple[Audit, str, str], int] = {}
        for position, job in enumerate(jobs):
            for needed in {positions.get((job.audit, job.method, name), position) for name in job.task.needs}:
                if needed != position:
                    jobs[needed].followers.append(position)
                    job.awaited += 1
            positions[job.audit, job.method, job.task.name] = position
            self._offer(position)

    def _offer(self, position: int) -> None:
        if not (job := self._jobs[position]).awaited:
            heapq.heappush(self._ready[job.method], (job.rank, position))

    def __bool__(self) -> bool:
        return any(self._ready.values())

    def pop(self) -> int:
        method = max(filter(self._ready.get, self._ready), key=lambda each: self._gains[each] / self._seconds[each])
        return heapq.heappop(self._ready[method])[1]

    def yields(self) -> Iterator[str]:
        for method in self._ready:
            yield f"{method} settled {self._gains[method] - 1:.1f} in {self._seconds[method] - 1:.1f} s of CPU time"

    def end(self, position: int, gain: float = 0, seconds: float = 0) -> None:
        job = self._jobs[position]
        self._gains[job.method] += gain
        self._seconds[job.method] += seconds
        for follower in job.followers:
            self._jobs[follower].awaited -= 1
            self._offer(follower)


class Rounds:
    """`problems` are the tasks that failed by a fault of hflz. The time limit interrupts `run` by an exception."""

    def __init__(self, jobs: int, time_limit: float, tell: Tell) -> None:
        self._most, self._time_limit, self._tell = jobs, time_limit, tell
        self._has_ended = self._has_first_efforts = False
        self._searched: list[Audit] = []
        self._fruitless = defaultdict[str, float](float)
        self._number, self._ranks, self._allowed = 0, dict[str, float](), Frontier(len(ROUNDS) + 1, {})
        """The present round, the highest ranks that it has begun, and where the searches end."""
        self.problems: list[str] = []

    @property
    def frontier(self) -> Frontier | None:
        """Where the time limit has come, if it has. The first efforts always get their turn."""
        if self._has_ended or not self._number:
            return None
        return Frontier(self._number, self._ranks) if self._has_first_efforts else Frontier(_first_efforts() + 1, {})

    def run(self, audits: Sequence[Audit], allowed: Frontier | None = None) -> None:
        self._allowed = allowed or self._allowed
        self._round("cached evidence", [job for audit in audits for job in _checks(audit)])
        for audit in audits:
            if audit.history.is_upheld(self._time_limit) and audit.history.code == audit.digests.whole:
                audit.is_cut_short = audit.history.was_cut_short
            else:
                self._searched.append(audit)
        audits, saved = self._searched, time.monotonic()
        for number, round in enumerate(ROUNDS[: self._allowed.round], 1):
            self._number, self._ranks = number, {}
            self._round(f"round {number}", [job for audit in audits for job in self._searches(audit, round)])
            self._has_first_efforts = number >= _first_efforts()
            if time.monotonic() > saved + _SECONDS_BETWEEN_SAVES:
                for audit in audits:
                    audit.save(0, False)
                saved = time.monotonic()
        self._has_ended = True
        for audit in audits if self._allowed.round < len(ROUNDS) else ():
            audit.is_cut_short = True

    def remember(self, audits: Sequence[Audit]) -> None:
        """Call it after `run`, however that ended. Little time is left then, and none for digests."""
        for audit in audits:
            audit.is_cut_short |= not self._has_ended
        for audit in [each for each in self._searched if self._has_ended or each.has_digests]:
            audit.save(self._time_limit, self._has_first_efforts and not self.problems)

    def _searches(self, audit: Audit, round: Round) -> Iterator[_Job]:
        """A task without aims comes just before the first that needs it."""
        standings = audit.knowledge.standings()
        for method, effort in round.efforts.items():
            tasks = audit.method(method).tasks(effort, standings)
            audit.lemmas |= {(method, task.name): task for task in tasks if not task.aims}
            jobs = [_Job(audit, method, x, effort) for x in tasks if x.aims and (method, x.name) not in audit.begun]
            for job in [job for job in jobs if job.is_quick or not round.is_quick]:
                audit.begun.add((method, job.task.name))
                if self._is_due(job):
                    needed = [(method, name) for name in job.task.needs]
                    new = [each for each in needed if each in audit.lemmas and each not in audit.begun]
                    audit.begun.update(new)
                    yield from filter(self._is_due, [_Job(audit, method, audit.lemmas[each]) for each in new])
                    yield job

    def _is_due(self, job: _Job) -> bool:
        """Not if an earlier audit has shown that there is nothing to gain, or no time for it."""
        audit = job.audit
        job.marks, birth = audit.marks(job.method, job.effort, job.task), audit.birth(job.method, job.task)
        if audit.history.is_doubted(job.marks):
            return True
        if audit.history.has_tried(job.marks, birth):
            return False
        is_late = job.effort > 0 and audit.history.has_had_time(birth, self._time_limit)
        audit.is_cut_short |= is_late
        return not is_late

    def _round(self, title: str, jobs: Sequence[_Job]) -> None:
        if not jobs:
            return
        queue, done, told, started = _Queue(jobs), 0, 0.0, time.monotonic()
        for audit, method in dict.fromkeys([(job.audit, job.method) for job in jobs]):
            audit.method(method).prepare()
        workers = Workers([(job.audit.method(job.method), job.task) for job in jobs], self._most)
        try:
            while queue or workers.is_busy:
                while queue and workers.has_room:
                    if order := self._order(jobs[position := queue.pop()], position):
                        workers.start(order)
                    else:
                        queue.end(position)
                        done += 1
                for position, reply in workers.finished(_SECONDS_BETWEEN_NEWS) if workers.is_busy else ():
                    queue.end(position, self._take(jobs[position], reply), reply.seconds)
                    done += 1
                if time.monotonic() > told + _SECONDS_BETWEEN_NEWS:
                    self._tell(Progress(done, len(jobs), title))
                    told = time.monotonic()
        finally:
            workers.end()
            took = f"{time.monotonic() - started:.2f} s"
            self._tell(Log("; ".join([f"{title}: {done} of {len(jobs)} tasks in {took}", *queue.yields()])))

    def _order(self, job: _Job, position: int) -> Order | None:
        if job.is_overtaken:
            return None
        patience = max(_LEAST_PATIENCE, _SHARE_FOR_PATIENCE * self._time_limit)
        is_beyond = self._number == self._allowed.round and job.rank > self._allowed.ranks.get(job.method, -1)
        if is_beyond or (_tests_patience(job) and self._fruitless[job.method] > patience):
            job.audit.is_cut_short = True
            return None
        self._ranks[job.method] = max(job.rank, self._ranks.get(job.method, 0))
        known = job.audit.facts
        job.facts = {name: known[job.method, name] for name in job.task.needs if (job.method, name) in known}
        return Order(position, job.facts, job.record.step.evidence if job.record else None)

    def _take(self, job: _Job, reply: Reply) -> float:
        """Returns how many functions' worth of sites the job has settled."""
        audit, before = job.audit, job.gain
        if reply.problem:
            self.problems.append(f"{job.task.name}: {reply.problem}")
            return 0
        if reply.seconds > job.task.seconds:
            self._tell(Log(f"{job.task.name}: took {reply.seconds:.2f} s"))
        if job.record and reply.conclusion is not None and audit.may_be_improved(job.record, reply.conclusion):
            audit.history.doubt(job.record)
        elif reply.conclusion is not None and reply.evidence is not None:
            step = Step(job.method, job.task.name, list(job.facts), reply.evidence)
            record = job.record or Record(step, job.task.seconds, audit.history.run, job.marks)
            audit.learn(record._replace(step=step), reply.conclusion)
            if job.record:
                audit.method(job.method).recall(job.task.name, reply.conclusion)
        elif job.record:
            audit.history.doubt(job.record)
        else:
            audit.history.give_up(job.marks)
        gain = job.gain - before
        if gain or _tests_patience(job):
            self._fruitless[job.method] = 0 if gain else self._fruitless[job.method] + reply.seconds
        return gain


def _first_efforts() -> int:
    """The number of the last round that has one."""
    return max([number for number, each in enumerate(ROUNDS, 1) if 0 in each.efforts.values()], default=0)


def _tests_patience(job: _Job) -> bool:
    return job.effort >= _FIRST_EFFORT_FOR_PATIENCE and bool(job.stakes)


def _checks(audit: Audit) -> Iterator[_Job]:
    for number, record in enumerate(audit.history.earlier):
        if (step := record.step).method in METHODS:
            yield _Job(audit, step.method, Task(step.name, None, (), record.seconds, number, step.needs), 0, record)
