"""Integer transition systems in the two syntaxes of the Termination Competition, judged by listing their states."""

from collections.abc import Iterator
from random import Random

from campaign.families import Family, Problem
from hflz_chc.clauses import ClauseSet
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import Term
from termination.test_flowcharts import VARIABLES, random_system, terminates
from termination.test_systems import HELPERS


def systems(rng: Random) -> Iterator[Family]:
    """One that ends and one that does not, if a few draws give both."""
    for holds, problem in {terminates(each): each for each in (random_system(rng) for _ in range(3))}.items():
        yield Family(
            holds, [Problem("ARI", "s.ari", _in_ari(problem)), Problem("SMT-LIB", "s.smt2", _in_smtlib(problem))]
        )


def _in_ari(problem: ClauseSet) -> str:
    lines = ["(format LCTRS) (theory Ints) (fun start (-> Int Int))"]
    lines += [f"(fun {each.name} (-> {'Int ' * len(each.sorts)}Int))" for each in problem.predicates]
    lines.append("(entrypoint start)")
    for body, guard, head in problem.clauses:
        source = print_term(body[0]) if body else "(start unused)"
        lines.append(f"(rule {source} {print_term(head)} :guard {print_term(guard)})")
    return "\n".join(lines)


def _in_smtlib(problem: ClauseSet) -> str:
    def equal(names: list[str], atom: Term) -> str:
        return " ".join(f"(= {name} {print_term(arg)})" for name, arg in zip(names, atom.args, strict=False))

    places, steps = ["start", *[each.name for each in problem.predicates]], []
    bound = " ".join(f"({each.name} Int)" for each in VARIABLES)
    for body, guard, head in problem.clauses:
        source, before = (body[0].predicate.name, equal(["a", "b"], body[0])) if body else ("start", "")
        relation = f"(exists ({bound}) (and {before} {equal(['c', 'd'], head)} {print_term(guard)}))"
        steps.append(f"(cfg_trans2 pc {source} pc1 {head.predicate.name} {relation})")
    return f"""(declare-sort Loc 0) {" ".join(f"(declare-const {each} Loc)" for each in places)}
(assert (distinct {" ".join(places)}))
{HELPERS}
(define-fun init_main ((pc Loc) (a Int) (b Int)) Bool (cfg_init pc start true))
(define-fun next_main ((pc Loc) (a Int) (b Int) (pc1 Loc) (c Int) (d Int)) Bool (or {" ".join(steps)}))"""
