"""What a host does for `hflz export`: it races the translation of a certificate against searches for other proofs.

Beside that it drafts a file with open goals, so that the caller has one whenever time runs out.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from hflz.backends.catalog import refuter
from hflz.certificate import file
from hflz.certificate.checker import Checked, Evidence, check
from hflz.certificate.refutation import check_refutation
from hflz.coq.open_goals import export_open, export_open_refutation, parts_of
from hflz.coq.proofs import export_formula, export_refutation, stated_system
from hflz.frontend import Dialogue, Goal, Goals, View
from hflz.frontend.loading import FormulaGoal, frontend_for, load
from hflz.frontend.scripts import ClauseGoal, ScriptGoal, clauses_of
from hflz.logic.formulas import FALSE
from hflz.logic.system import System
from hflz.logic.tuning import tuned
from hflz.race.checking import Examined, examine
from hflz.race.failures import describe
from hflz.race.inspection import most_exact
from hflz.race.preload import prepare_solver
from hflz.race.request import Caller, Request
from hflz.race.schedule import FOR_COQ, REFUTERS_FOR_COQ
from hflz.race.strategies import Strategy, on_view, strategies
from hflz.race.supervisor import Lane, Supervisor
from hflz.support.messages import Message, State, Tell, Update
from hflz_chc.coq.clauses import export_clauses
from hflz_chc.coq.statements.document import Exported, Untranslatable, comment
from hflz_chc.engines.engine import Board, Session
from hflz_chc.engines.guessing.guess import guess_by_stages
from hflz_chc.evidence import Undecided
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError

STORED = "the certificate"
_STORED_WEIGHT = 8
_DRAFT_DELAY = 2.0
"""Seconds, or a quarter of the time if that is less. A proof that is ready by then pays nothing for the draft."""

_TRANSLATED = ("chc", "refinement", "pure")
"""The back ends whose proofs of formulas may have a translation."""

Send = Callable[[Mapping[str, Any]], None]
"""Takes what a worker has found, which a later call may improve on."""


def export(request: Request, caller: Caller) -> None:
    """The result has the file in its `details`. Without a certificate, the verdict is taken to be unknown."""
    stored = examine(request._replace(solver="z3")) if request.to_check else None
    if stored is not None and not stored.result.get("holds"):
        caller.send(Update(stored.result, is_final=True))
        return
    with unlimited():
        stored = stored and _first_answer(stored)
        frontend = None if stored else frontend_for(request.source, request.format, None)
        loaded = load(frontend, request.source, request.options) if frontend else stored and stored.goal
        if not isinstance(loaded, Goal | Goals):
            raise InputError("an audit cannot be exported", request.name)
        prepare_solver()
        with Supervisor(request.jobs, caller.reading) as supervisor:
            _Export(request, loaded, stored, caller.send).race(supervisor)
    caller.send(Update({}, is_final=True))


def _first_answer(stored: Examined) -> Examined:
    """A script that repeats its question has the verdict of the first answer, in that question's own words."""
    if not isinstance(stored.goal, Dialogue):
        return stored
    stored.goal.whole()
    entry = stored.certificate["evidence"]["parts"][0]
    goal = next(each.goal for each in stored.goal.parts({}) if each.name == entry["name"])
    with tuned(file.tuning_of(stored.certificate)):
        checked = check(goal, entry["evidence"])
    result = {**stored.result, "report": [f"verdict: {entry['verdict']}"]}
    return Examined(result, {**stored.certificate, **entry}, goal, checked)


def _attempt(
    seed: int, work: Callable[[Strategy, Session, Send], None], strategy: Strategy, board: Board, tell: Tell
) -> None:
    def send(found: Mapping[str, Any]) -> None:
        tell(Update({**found, "strategy": strategy.name}, is_final=False))

    try:
        work(strategy, Session(seed, board), send)
    except Exception as error:
        tell(State(describe(error)))
    else:
        tell(Update({}, is_final=True))


def _for_formula(goal: Goal, holds: bool, cores: int) -> Iterator[Strategy]:
    """The strategies that can prove a formula in a way that has a translation, or can so prove its dual."""
    extra = iter([each for view in goal.views()[:1] for each in on_view(goal, view, FOR_COQ[holds])])
    for each in strategies(goal, (), cores):
        row = each.row
        is_suitable = row and row.backend in _TRANSLATED and row.mu != "fold" and row.side not in ("inputs", "relaxed")
        if row and is_suitable and (row.backend == "pure" or row.side.startswith("dual") != holds):
            yield each
            yield from [x for x in [next(extra, None)] if x]
    yield from extra


class _Export:
    def __init__(self, request: Request, loaded: Goal | Goals, stored: Examined | None, tell: Tell) -> None:
        goal = loaded.whole() if isinstance(loaded, Goals) else loaded
        self._request, self._loaded, self._goal, self._stored, self._tell = request, loaded, goal, stored, tell
        self._holds = stored.certificate["verdict"] == goal.verdicts[0] if stored else None
        self._report = stored.result["report"] if stored else []
        self._view = most_exact(goal) if clauses_of(goal) is None and goal.views() else None
        if self._view is not None and not self._view.exact and self._view.system.goal is FALSE:
            raise InputError("it cannot be stated in Coq: no formula is known that says anything of it", request.name)
        self._parts: dict[int, Lane] = {}
        self._proved: dict[int, Evidence] = {}
        self._draft: Lane | None = None
        self._is_done = False

    def race(self, supervisor: Supervisor) -> None:
        verdict = "unknown" if self._holds is None else self._goal.verdicts[not self._holds]
        self._tell(Update({"verdict": verdict, "holds": self._holds, "report": self._report}, is_final=False))
        proof = []
        if self._holds is not None and not self._request.is_overdue:
            proof.append(self._lane(self._proofs(self._holds), self._prove, self._hear_file))
        due = time.monotonic() + min(_DRAFT_DELAY, self._request.seconds / 4)
        is_split = self._holds is None and self._view is not None and not self._request.is_overdue
        if is_split and len(parts := self._systems()) > 1:
            self._parts = {i: self._part_lane(i, FormulaGoal(each)) for i, each in enumerate(parts)}

        def wanted() -> list[Lane]:
            is_due = time.monotonic() >= due or all(each.finished for each in proof)
            if self._draft is None and is_due and self._request.solver != "coq":
                self._draft = self._lane(iter([Strategy("draft", 1, lambda _: {})]), self._write_draft, self._hear_file)
            return [] if self._is_done else [*proof, *self._parts.values(), *filter(None, [self._draft])]

        supervisor.race(wanted)

    def _lane(self, entries: Iterator[Strategy], work: Callable[[Strategy, Session, Send], None], hear: Tell) -> Lane:
        return Lane(entries, partial(_attempt, self._request.seed, work), hear)

    def _systems(self) -> list[System]:
        assert self._view is not None
        return parts_of(stated_system(self._view.system))

    def _hear_file(self, message: Message) -> None:
        if not isinstance(message, Update):
            self._tell(message)
        elif "unfit" in (result := message.fields):
            raise InputError(f"it cannot be stated in Coq: {result['unfit']}", self._request.name)
        elif "details" in result:
            self._is_done = self._request.is_overdue or not result["details"]["goals_left"]
            self._tell(Update(result, is_final=self._is_done))

    def _file(self, exported: Exported, view: View | None) -> Mapping[str, Any]:
        lines = [f"Written by hflz for {self._request.name.rpartition('/')[2]}. The theorem `verdict` is at the end."]
        lines += [f"Asked with {name} {value}." for name, value in self._loaded.question.items()]
        warnings, report = [], list(self._report)
        holds, fails = self._goal.verdicts
        if view is not None and not isinstance(self._goal, FormulaGoal):
            lines.append(f"The statement is the formula `{view.name}` that hflz makes of the input.")
            report.append(f"the theorem is about the formula `{view.name}` that hflz makes of the input")
            lines.append(f"If it is valid, the verdict is {holds}.")
            if view.exact or view.refutes:
                lines.append(f"If it is not, the verdict is {fails}.")
            elif self._holds is False:
                warnings.append(f"the formula forgets some data, so refuting it does not confirm the verdict {fails}")
                lines.append(f"But {warnings[0]}.")
        elif view is None:
            lines.append(f"If the statement holds, the verdict is {holds}.")
        lines += [f"The statement does not say that {each}." for each in self._presumed()]
        text = comment("\n".join(lines)) + f"\n\n{exported.text}"
        return {"details": {"text": text, "goals_left": exported.goals_left}, "warnings": warnings, "report": report}

    def _presumed(self) -> list[str]:
        """What the verdict needs besides the statement, such as that a model has a run."""
        parts = self._loaded.parts({}) if isinstance(self._loaded, Goals) else ()
        return [each.name for each in parts if each.presumed and not each.optional]

    def _subject(self) -> Goal:
        """A failure of a program is shown by refuting its most exact formula."""
        if self._holds is not False or self._view is None:
            return self._goal
        return FormulaGoal(self._view.system)

    def _proofs(self, holds: bool) -> Iterator[Strategy]:
        if self._stored is not None and self._stored.checked is not None:
            yield Strategy(STORED, _STORED_WEIGHT, lambda _: {})
        if self._view is None:
            yield from strategies(self._goal, (), self._request.jobs)
        elif holds:
            yield from _for_formula(self._goal, True, self._request.jobs)
        else:
            system = stated_system(self._view.system)
            refuters = [Strategy(x.name, x.weight, partial(_refutation, system, x.engine)) for x in REFUTERS_FOR_COQ]
            yield from refuters[:2]
            for each in _for_formula(self._subject(), False, self._request.jobs):
                yield from [each, *refuters[2:]]
                del refuters[2:]
            yield from refuters[2:]

    def _prove(self, strategy: Strategy, session: Session, send: Send) -> None:
        if strategy.name == STORED:
            assert self._stored is not None and self._stored.checked is not None
            with tuned(file.tuning_of(self._stored.certificate)):
                send(self._translated(self._stored.checked))
            return
        evidence = json.loads(json.dumps(strategy.run(session)))
        if "kind" not in evidence:
            assert self._view is not None
            send(self._file(export_refutation(stated_system(self._view.system), evidence["moves"]), self._view))
        elif (checked := check(self._subject(), evidence)).holds == self._holds:
            send(self._translated(checked, self._view if not self._holds else None))
        else:
            raise Undecided("it proved the opposite of a formula that is not exact")

    def _translated(self, checked: Checked, view: View | None = None) -> Mapping[str, Any]:
        if checked.reduced is not None and self._view is not None:
            return self._file(export_formula(checked), view or checked.reduced.view)
        if checked.reduced is None and checked.clauses is not None:
            return self._file(export_clauses(checked.clauses, checked.about_clauses), None)
        if checked.witness is None or self._view is not None or not isinstance(self._goal, ScriptGoal):
            raise Untranslatable("this kind of evidence has no translation to Coq")
        return self._file(next(self._goal.coq_files(checked.witness)), None)

    def _part_lane(self, position: int, goal: Goal) -> Lane:
        def prove(strategy: Strategy, session: Session, send: Send) -> None:
            evidence = json.loads(json.dumps(strategy.run(session)))
            if not (checked := check(goal, evidence)).holds:
                raise Undecided("this part is not valid")
            export_formula(checked)
            send({"evidence": evidence})

        def hear(message: Message) -> None:
            if isinstance(message, Update) and (evidence := message.fields.get("evidence")):
                self._proved[position], self._draft = evidence, None

        return self._lane(_for_formula(goal, True, self._request.jobs), prove, hear)

    def _write_draft(self, _: Strategy, session: Session, send: Send) -> None:
        drafts = self._drafts(session)
        try:
            first = next(drafts)
        except Untranslatable as reason:
            send({"unfit": str(reason)})
            return
        send(first)
        for each in drafts:
            send(each)

    def _drafts(self, session: Session) -> Iterator[Mapping[str, Any]]:
        goal, view = self._goal, self._view
        if isinstance(goal, ClauseGoal):
            clauses, origins = goal.clauses(), goal.origins()
            draft = export_clauses(clauses, None, {}, origins, is_refuted=self._holds is False)
            yield self._draft_file(draft, None)
            for _ in guess_by_stages(clauses, session) if self._holds is not False else ():
                draft = export_clauses(clauses, None, session.invariants(clauses), origins)
                yield self._draft_file(draft, None)
        elif view is None:
            if not isinstance(goal, ScriptGoal):
                raise Untranslatable("this kind of input has no formula")
            yield from (self._draft_file(each, None) for each in goal.coq_files(None, self._holds is False))
        elif self._holds is False:
            # A run may fail by an overflow, which the formula knows nothing of.
            note = (
                "hflz has refuted this" if view.refutes else "This is true if the failure needs no machine arithmetic"
            )
            yield self._file(export_open_refutation(stated_system(view.system), f"{note}."), view)
        else:
            parts = self._systems()
            proved = {i: check(FormulaGoal(parts[i]), each) for i, each in self._proved.items()}
            yield self._draft_file(export_open(stated_system(view.system), proved, self._request.notes), view)

    def _draft_file(self, draft: Exported, view: View | None) -> Mapping[str, Any]:
        """A draft may turn out complete. No certificate of the whole goal was checked, so that gives no verdict."""
        file = self._file(draft, view)
        if draft.goals_left or self._holds is not None:
            return file
        return {**file, "warnings": ["the file is complete, but hflz has checked no certificate; Coq can check it"]}


def _refutation(system: System, engine: str, session: Session) -> Evidence:
    moves: Sequence[int | str] = refuter(engine)(system, session.seed).moves
    check_refutation(system, moves)
    return {"moves": moves}
