"""The scheduling of an audit's tasks and their cache, with a method that only keeps a log."""

import json
import os
import sqlite3
import time

import pytest

from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.source import Source
from hflz_ocaml.audit import rounds, work
from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.history import History
from hflz_ocaml.audit.methods import Round
from hflz_ocaml.audit.reach import Frontier
from hflz_ocaml.audit.verdicts.sites import Cause, Exposure, Site
from hflz_ocaml.audit.verdicts.subject import read_subject
from hflz_ocaml.audit.verdicts.tasks import Checker, Conclusion, Method, Proved, Task

CODE = "let low x = x + 1\nlet high x = low x * 2\nlet other x = x - 1\n"
SITE = Site(0, "Not_found")
FIRST, SECOND = Round({"log": 0}), Round({"log": 1})


class Logging(Method, Checker):
    """Proves each function in a task of its own. `high` needs `low`."""

    def __init__(self, subject, log, searches):
        self.checker, self._subject, self._log, self._searches = self, subject, log, searches

    def _note(self, line):
        with self._log.open("a") as log:
            print(line, file=log)

    def tasks(self, effort, standings):
        sizes = {"high": 0, "other": 1, "low": 200}
        binders = {each.name.split(".")[-1]: each for each in self._subject.functions}
        needs = {"low": [], "high": ["low"], "other": []}
        return [
            Task(
                name + "'" * effort,
                each.name,
                [each.export.binder],
                0.01,
                sizes[name],
                needs[name],
                {each.name: [SITE]},
            )
            for name, each in binders.items()
            if standings[each.name].open
        ]

    def _code(self, name):
        """A proof holds for as long as the operators of its function stay."""
        (line,) = [each for each in self._subject.places.source.text.splitlines() if each.startswith(f"let {name}")]
        return [each for each in line if each in "+-*"]

    def search(self, task, facts):
        self._note(f"search {task.name}" + "".join(f" after {each}" for each in facts))
        self._searches.get(task.name, lambda: None)()
        return {"proves": task.order, "code": self._code(task.name.rstrip("'"))}

    def check(self, evidence, facts, oracle):
        if "proves" not in evidence:
            raise Rejected("no proof")
        self._note(f"check {(name := evidence['proves'].split('.')[-1])}")
        if evidence["code"] != self._code(name):
            raise Rejected("it is a proof of other code")
        return Conclusion([Proved(evidence["proves"], [SITE])], facts="a summary")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the log, the functions that were decided, and the problems."""

    def run(code=CODE, jobs=1, plan=(FIRST,), limit=60, allowed=None, **searches):
        log = tmp_path / "log"
        log.write_text("")
        monkeypatch.setitem(work.METHODS, "log", lambda subject, _: Logging(subject, log, searches))
        monkeypatch.setattr(rounds, "ROUNDS", plan)
        audit = work.Audit(read_subject(Source("p.ml", code), "embedded"), Cache(str(tmp_path / "cache"), True))
        audit.expose({each.name: Exposure({SITE: Cause("a lookup")}, 1) for each in audit.subject.functions})
        schedule = rounds.Rounds(jobs, limit, lambda message: None)
        schedule.run([audit], allowed)
        schedule.remember([audit])
        decided = {each["name"].split(".")[-1] for each in audit.knowledge.entries() if each["status"] == "decided"}
        return log.read_text().splitlines(), decided, schedule.problems

    return run


def searched(log):
    return [line.removeprefix("search ") for line in log if line.startswith("search")]


def give_up():
    raise Undecided("nothing found")


def spin():
    while True:
        time.process_time()


def test_small_tasks_go_first_but_after_those_that_they_need(run):
    log, decided, problems = run()
    assert searched(log) == ["other", "low", "high after low"]
    assert (decided, problems) == ({"low", "high", "other"}, [])


def test_a_quick_round_takes_the_small_tasks_that_need_nothing_and_none_runs_twice(run):
    quick = FIRST._replace(is_quick=True)
    assert searched(run(plan=[quick], other=give_up)[0]) == ["other"]
    changed = CODE.replace("- 1", "- 2")
    assert searched(run(changed, plan=[quick, FIRST], other=give_up)[0]) == ["other", "low", "high after low"]


def test_only_new_code_or_more_time_brings_on_the_efforts_that_were_cut_off(run):
    run(low=give_up, other=give_up)
    changed, plan = CODE.replace("- 1", "- 2"), [FIRST, SECOND]
    assert searched(run(changed, plan=plan, other=give_up)[0]) == ["other", "other'"]
    assert searched(run(changed, plan=plan, limit=120)[0]) == ["low'"]


def test_the_round_that_was_cut_short_gets_only_to_the_same_rank(run):
    log, decided, _ = run(plan=[FIRST, SECOND], allowed=Frontier(2, {"log": 10}), low=give_up, other=give_up)
    assert (searched(log)[3:], decided) == (["other'"], {"high", "other"})


def test_a_group_is_new_only_if_its_members_differ_from_those_that_were_seen():
    first = History(None)
    first.birth_of_group("seen", "a and b", ["a", "b"])
    second = History(first.text(["a", "b"], [], 60))
    assert second.birth_of_group("seen", "only a", ["a"]) == 1
    assert (second.birth_of_group("unseen", "only b", ["b"]), second.birth_of_group("new", "only c", ["c"])) == (0, 1)


def test_several_workers_reach_the_same_result(run):
    log, decided, _ = run(jobs=3)
    assert (sorted(searched(log)), decided) == (["high after low", "low", "other"], {"low", "high", "other"})


def test_cached_evidence_is_checked_and_not_searched_again(run):
    run()
    log, decided, _ = run("(* a comment *)\n\n" + CODE)
    assert (log, decided) == (["check other", "check low", "check high"], {"low", "high", "other"})


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [("x + 1", "x + 2", []), ("* 2", "+ 2", ["high after low"]), ("x - 1", "x + 1", ["other"])],
)
def test_an_edit_costs_only_the_proofs_that_it_breaks(old, new, again, run):
    run()
    log, decided, _ = run(CODE.replace(old, new))
    assert (searched(log), len(decided)) == (again, 3)


@pytest.mark.parametrize(("old", "new", "again"), [("x + 1", "x + 2", ["low", "high"]), ("* 2", "* 3", ["high"])])
def test_a_search_that_gave_up_is_repeated_when_the_code_below_it_changes(old, new, again, run):
    run(low=give_up, high=give_up, other=give_up)
    assert searched(run(CODE.replace(old, new), low=give_up)[0]) == again


def test_a_search_that_gave_up_is_not_repeated_nor_planned_for_the_same_code(run, monkeypatch):
    assert run(low=give_up)[1] == {"high", "other"}
    assert searched(run(CODE.replace("- 1", "- 2"), low=give_up)[0]) == []
    monkeypatch.setattr(Logging, "tasks", None)
    log, decided, _ = run("(* a comment *)\n" + CODE.replace("- 1", "- 2"), low=give_up)
    assert (searched(log), decided) == ([], {"high", "other"})


@pytest.mark.parametrize("evidence", ["{}", "[", "17"])
@pytest.mark.parametrize("is_history", [True, False])
def test_damaged_evidence_is_replaced(evidence, is_history, run, tmp_path):
    run()
    with sqlite3.connect(tmp_path / "cache" / "audits.sqlite") as database:
        history = json.loads(database.execute("SELECT history FROM histories").fetchall()[0][0])
        for step, *_ in history["records"]:
            step[-1] = evidence
        database.execute("UPDATE histories SET history = ?", [json.dumps(history) if is_history else evidence])
    database.close()
    log, decided, _ = run()
    assert (len(searched(log)), len(decided)) == (3, 3)
    assert searched(run()[0]) == []


def test_where_evidence_fails_even_the_later_efforts_are_tried_again(run, tmp_path):
    run(plan=[FIRST, SECOND], other=give_up)
    with sqlite3.connect(tmp_path / "cache" / "audits.sqlite") as database:
        database.execute("UPDATE histories SET history = replace(history, '-', '+')")
    database.close()
    log, decided, _ = run(plan=[FIRST, SECOND], other=give_up)
    assert (searched(log), len(decided)) == (["other", "other'"], 3)


def test_a_cache_that_is_no_database_is_replaced(run, tmp_path):
    run()
    (tmp_path / "cache" / "audits.sqlite").write_text("not a database, " * 100)
    assert len(run()[1]) == 3
    assert searched(run()[0]) == []


@pytest.mark.parametrize("fault", [lambda: os._exit(1), spin], ids=["crash", "overrun"])
def test_a_worker_that_is_lost_costs_only_its_task(fault, run):
    log, decided, _ = run(other=fault)
    assert (searched(log), decided) == (["other", "low", "high after low"], {"low", "high"})


def test_a_fault_of_a_method_is_reported_and_not_cached(run):
    _, decided, problems = run(other=lambda: {}["key"])
    assert (decided, ["KeyError" in each for each in problems]) == ({"low", "high"}, [True])
    assert searched(run()[0]) == ["other"]
