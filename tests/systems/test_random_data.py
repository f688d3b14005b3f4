"""On random models with records, sets and sequences, hflz agrees with the interpreter."""

from contextlib import suppress
from random import Random

import hflz_systems
from amounts import floor, rounds
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ask_z3
from hflz_chc.support.source import Source
from hflz_systems.language.reader import read_family
from hflz_systems.sizes.checker.invariants import check_invariant, may_be_satisfiable
from hflz_systems.sizes.checker.readings import problem_of
from systems.interpreter import SIGNS, VARIABLES, World, Writer, judged, strict
from systems.support import decide, goals


def test_the_verdict_and_the_range_checks_agree():
    random, seen = Random(0), set()
    for i in range(max(rounds(30), 30)):
        world, spec, judge = judged(random, ["ltl", "ctl"][i % 2], size := random.choice([1, 2, 2, 3]))
        asked = goals(text := world.text(size) + spec, no_warnings="true")
        checks = [decide(goal) for name, goal in asked.items() if name.startswith("range check")]
        outcome = judge.holds(), judge.is_faulty
        assert (decide(asked["it"]), not all(checks)) == outcome, text
        seen.add(outcome)
    assert len(seen) == 4


def test_the_same_states_are_reached(file):
    random = Random(1)
    for _ in range(rounds(8)):
        world, spec, judge = judged(random, "ltl")
        system = hflz_systems.load(file(text := world.text(2) + spec, "m.model"))
        states = list(system.initial_states())
        for state in states:
            states += {after for action in state.enabled for after in state.successors(action)} - set(states)
        assert len(states) == len(judge.states), text


def test_what_is_inductive_for_every_size_is_so_at_each():
    random, accepted = Random(2), 0
    for _ in range(rounds(30)):
        world = World(random, random.choice(["stu", "stux", "stwr"]))
        world.free, test = world.variables, world.test(2)
        if not {"s", "t", "u"} & set(world.variables):
            continue
        text = f"{world.text(None)}init {test.text}\nspec it: always {test.text}\n"
        with suppress(Rejected, Undecided):
            problem = problem_of(read_family(Source("m.model", text), {}), "it")
            check_invariant(problem, {"lemmas": [], "counts": []}, ask_z3)
            accepted += 1
            for size in [1, 2, 3, 4] * 25:
                state = tuple(random.choice(VARIABLES[each].values(size)) for each in world.variables)
                for _, after in world.steps(state, size) if test.run(world.names(state, size)) else ():
                    assert after is None or test.run(world.names(after, size)), (text, state, after)
    assert accepted >= floor(6)


def test_what_is_assumed_of_counts_and_sums_is_true_of_real_states():
    random = Random(3)
    for _ in range(rounds(6)):
        world, size = World(random, "stu"), random.randint(1, 5)
        world.variables = world.free = list("stu")
        writer = Writer(random, world.variables, risky=False)
        names = world.names([random.choice(VARIABLES[each].values(size)) for each in "stu"], size)

        def comparison(bound, writer=writer):
            sides = [writer.total(random.choice(["count", "count", "sum", "max"]), bound, 0) for _ in range(2)]
            sign, right = random.choice(list(SIGNS)), random.choice([sides[1], writer.any("int", bound, 1)])
            return strict(f"({{}} {sign} {{}})", SIGNS[sign], sides[0], right)

        head, body, run = writer.over({}, comparison)
        facts = [(each.text, each.run(names)) for each in (comparison({}), comparison({}), writer.any("bool", {}, 2))]
        facts.append((f"(forall {head}. {body})", all(run(names))))
        text = world.text(None) + "".join(f"init {'not ' * (not true)}{each}\n" for each, true in facts)
        family = read_family(Source("m.model", f"{text}init n = {size}"), {})
        assert may_be_satisfiable(family, [family.typed, family.initial], ask_z3), text
