"""What the constructs mean, and what bad input is told."""

from fractions import Fraction
from random import Random

import pytest

import hflz
from amounts import DEPTH
from hflz.temporal.models.evaluation import assignment
from hflz.temporal.models.quantifiers import exists
from hflz_chc import terms
from hflz_chc.queries import ask_z3
from hflz_chc.terms.compiling import compiled
from systems.support import MODELS, decide, goals, load

TABLES = """
type Item = {nut, bolt, screw}
param price[Item]: int = {1, 5, 2}
var stocked[Item, bool]: 0..3 = 1
var chosen, other[Item]: Item = bolt
var light: {on, off} = off
var fan: {slow, off} = off
def worth(i: Item) = price[i] * (stocked[i, true] + stocked[i, false])
"""


@pytest.mark.parametrize(
    "formula",
    [
        "sum(i: Item. worth(i)) = 16 and price[chosen] = price[other[nut]] = 5",
        "count(i: Item, j: Item. i < j) = 3 and distinct(i: Item. price[i]) and not distinct(1, 2, 1)",
        "min(i: Item. price[i]) = 1 and max(1, 2.5) = 2.5 and abs(-3) = 3",
        "-7 div 2 = -4 and -7 mod 2 = 1 and 7 / 2 = 3.5 and 2 + 3 * 4 - 1 - 1 = 12",
        "off = light and fan = off and (if light = on then on else off) = light",
        "chosen in {nut, bolt} and 3 in 1..3 and 1 < 2 <= 2 != 3",
        "(forall k: int. exists m: int. m > k + price[chosen])",
        "exists r: real. 0 < r < 1 and not (exists k: int. 0 < k < 1)",
        "exists k: int. 2 * k = stocked[nut, true] + 1",
        "(false implies false implies false) and (true or false and false)",
        "forall i: 1..3. i < 3 implies (exists j: 1..3. j = i + 1)",
    ],
)
def test_an_expression_is_true_and_its_negation_is_not(formula):
    asked = goals(f"{TABLES} spec yes: {formula}\nspec no: not ({formula})")
    assert (decide(asked["yes"]), decide(asked["no"])) == (True, False)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("var x: int = 1 var y: int = 2 action swap do x := y, y := x spec s: next (x = 2 and y = 1)", True),
        ("stock a = 1 stock b = 0 flow f: a -> b by 0.5 when a > 0 spec s: eventually always b = 1", True),
        ("var t[0..1]: int = 3 action a(i, j: 0..1) do t[i] -= 1, t[j] += 1 spec s: next t[0] + t[1] = 6", None),
        (
            "var t[0..2]: bool = false var i: 0..2 = 0 action a do t[i] := true, i := (i + 1) mod 3 spec s: AF t[2]",
            True,
        ),
        ("var t[1..2]: 0..1 = 0 action a do forall i: 1..2. t[i] := i - 1 spec s: AX t[1] < t[2]", True),
        ("machine m { a -> b  b -> a } spec s: always (m = a iff fired a_to_b)", True),
        ("var x: 0..2 = 0 action a do x += 1 spec s: eventually (deadlock and x = 2)", True),
        ("var x: 0..2 = 0 action a do x += 1 spec s: AG EX true", True),
        ("var x: 0..2 = 0 action a do x += 1 spec s: nu X. <> true and [] X", False),
        ("var x: 0..50 = 0 action a(n: 0..50) when n > x do x := n spec s: always (enabled a(7) iff x < 7)", True),
        ("var x: 0..50 = 0 action a(n: 0..50) do x := n spec s: always (fired a(7) implies x' = 7)", True),
        ("var x: 0..3 = 0 action a when x' > x do x := any spec s: eventually x = 3", True),
        ("var x: 0..3 = 0 action a do x := any assume always x' != 2 spec s: EF x = 2", False),
        ("var x: 0..1 = 0 action a(v: 0..1) do x := v fair a spec s: always eventually x = 1", True),
        ("var x: 0..1 = 0 action a(v: 0..1) do x := v fair a(0) spec s: always eventually x = 1", False),
        ("var x: 0..3 = 0 action a do x += 1 spec s: forall k: 0..3. always (x = k implies always x >= k)", True),
    ],
)
def test_the_meaning_of_actions(text, holds):
    goal = goals(text)["s"]
    assert decide(goal, "diagram" if holds is None else "states") == (holds is not False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("var x: int\nspec s: x $== 1", "equality is `=`"),
        ("var x: int\nspec s: x > 0 $&& x < 2", "write `and`"),
        ("var x: int\nspec s: x >$", "found the end of the input"),
        ("var $next: int", "reserved word"),
        ("var count: int\nspec s: $cuont > 0", "did you mean `count`"),
        ("var x: int\nvar $x: bool", "already a variable"),
        ("var x: int\nspec s: $x", "expected a value of type bool"),
        ("var x: int\naction a do x := $1.5", "expected a value of type int"),
        ("var x: int\naction a do x := 1, $x := 2", "changes twice"),
        ("param n: int\naction a do $n := 1", "not a variable"),
        ("var x: int\naction a do x := 1 $/ x", "a divisor must be a constant"),
        ("var t[0..2]: int\naction a(i: 0..2) do t[$i + 1] := 0", "the index `i \\+ 1` is outside 0..2"),
        ("var x: bool\nspec s: $G F x", "`G` is written `always`"),
        ("var x: bool\nspec s: $G (x)", "`G` is written `always`"),
        ("var x: bool\nspec s: x $U x", "`U` is written `until`"),
        ("var x: bool\nspec s: x $~> x", "write `leadsto`"),
        ("var q: $seq[int]\nvar x: int", "written with its capacity"),
        ("var q: $queue of int = []", "written with its capacity"),
        ("var s: $set[bool]", "written `set of T`"),
        ("var s: set of $int", "the elements of a set"),
        ("param n: int\nvar q: seq[$n] of int", "a known number"),
        ("var x: int\n$let y = x", "`def`"),
        ("type Process\n$var x: int", "param n: int"),
        ("var q: seq[1] of int = $[1, 2]", "the length 2 is outside 0..1"),
        ("var s: set of 0..1 = ${2}", "outside its range"),
        ("var r: {left: int, right: int} = ${left: 1}", "`right` has no value"),
        ("var r: {left: int}\nspec s: r.$lft = 0", "did you mean `left`"),
        ("var r: {left: int}\naction a do r.left := 1, $r := r", "changes twice"),
        ("var s: set of bool\nspec s: s $+ true = s", "one element is written"),
        ("var x: int\nspec s: $x[0] = 1", "not a table or a sequence"),
        ("var x: int\nspec s: let y = x in always x >= $y", "a value at one time"),
        ("var x: bool\naction a when $once x", "can speak of the past"),
        ("var x: bool\nspec s: $AG once x", "belong to LTL"),
        ("var t[$int]: int", "indexed by an enumeration"),
        ("var $t[1..100000000000000000000, 1..9]: int", "more than 2000 variables"),
        ("spec s: forall a, $b: 1..1000. a = b", "more than 100000 combinations"),
        ("type T = 1..16\naction $a(i, j, k: T)", "more than 2000 actions"),
        ("var x: 0..3 = $4", "outside 0..3"),
        ("var x: bool\nspec s: $always EF x", "mixes operators of CTL and LTL"),
        ("var x: bool\nspec s: always x $and x", "say how far `always` reaches"),
        ("var x: bool\nspec s: mu $X. not <> X", "under a negation"),
        ("var x: bool\naction a when $always x", "temporal formula cannot stand here"),
        ("var x: bool\naction a when $enabled a", "only specs and assumptions"),
        ("var x: bool\naction go\nspec s: always $go", "write `fired go`"),
        ("var x: bool\nassume $EF x", "must be a formula of LTL"),
        ("var x: bool\nassume eventually x\nspec $s: EF x", "takes only assumptions"),
        ("var x: bool\nspec s: $AG x'", "belong to LTL"),
        ("var x: bool\nspec s: x\nspec $s: x", "already a spec"),
        ("var x: int\naction $root(k: int) when k * k = x", "multiplied by another unknown"),
        ("def f = $f", "in terms of itself"),
        ("def unused = $y", "`y` is not declared"),
        ("var x: int\nspec s: $exists k: int. always x < k", "quantifier over numbers"),
    ],
)
def test_bad_input_is_located(text, message):
    before = text[: text.index("$")].split("\n")
    with pytest.raises(hflz.InputError, match=message) as error:
        load(text.replace("$", ""))
    assert error.value.line == len(before)
    assert error.value.column in (len(before[-1]) + 1, len(before[-1]) + 1 + ("==" in text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": "m=1"}, "no parameter `m`"),
        ({"set": "n"}, "takes NAME=VALUE"),
        ({"set": "n=true"}, "--set:1:1: error: expected a value of type int"),
        ({"assume": "n >"}, "--assume:1:4"),
        ({"spec": "t"}, "no spec `t`"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(hflz.InputError) as error:
        load("param n: int = 1 spec s: n > 0", **options)
    assert message in str(error.value)


def test_a_file_saved_otherwise_is_the_same_model(file):
    clean = (MODELS / "breaker.model").read_text()
    proof = hflz.verify(MODELS / "breaker.model", no_warnings=True).certificate
    odd = "\ufeff# Zoë's café\r\n" + clean.replace("  ", "\t").replace("\n", "\r\n").rstrip()
    assert hflz.check(file(odd, "odd.model"), proof).holds


@pytest.mark.parametrize("shape", ["({})", "not not {}", "(x = 0 or ({}) and x = 1)", "(if x = 0 then {} else false)"])
def test_deep_nesting(shape, deep):
    (opening, closing), depth = shape.split("{}"), min(DEPTH, 3000)
    assert decide(goals(f"var x: 0..0 spec s: {opening * depth}x = 0{closing * depth}", no_warnings="true")["s"])


def random_term(random, variables, depth):
    if not depth:
        return random.choice([*variables, terms.num(random.randint(-3, 3), variables[0].sort)])
    left, right = (random_term(random, variables, depth - 1) for _ in range(2))
    choices = [terms.add([left, right]), terms.sub(left, right), terms.ite(terms.lt(left, right), right, left)]
    if left.sort is terms.INT:
        choices += [each(left, terms.num(random.choice([-3, 2]))) for each in (terms.div, terms.mod)]
    return random.choice([*choices, terms.scale(2, left)])


@pytest.mark.parametrize("sort", [terms.INT, terms.REAL])
def test_the_evaluator_and_the_elimination_agree_with_the_terms(sort):
    random, (x, y) = Random(0), [terms.var(name, sort) for name in "xy"]
    for _ in range(40):
        term, values = random_term(random, [x, y], 3), [random.randint(-9, 9) for _ in range(2)]
        values = values if sort is terms.INT else [Fraction(each, 3) for each in values]
        assert compiled([x, y], [term])(values) == (terms.substitute(term, assignment([x, y], values)).data,)
        sides = [[random_term(random, [x, y], random.randrange(2)) for _ in range(2)] for _ in range(2)]
        body = terms.and_([random.choice([terms.le, terms.lt, terms.lt, terms.eq])(*each) for each in sides])
        result = exists([x], body)
        assert not ask_z3([body, terms.not_(result)])
        for value in range(-2, 3):
            point = assignment([y], [value])
            assert ask_z3([terms.substitute(body, point)]) == (terms.substitute(result, point) is terms.TRUE)


def test_an_integer_is_eliminated_from_comparisons_with_reals():
    random, n, m, r = Random(0), terms.var("n"), terms.var("m"), terms.var("r", terms.REAL)
    parts = [terms.to_real(n), terms.to_real(terms.add([n, m])), r, terms.num(1, terms.REAL)]

    def side():
        return terms.add([terms.scale(Fraction(random.randint(-3, 3), 2), each) for each in random.sample(parts, 2)])

    for _ in range(25):
        facts = [random.choice([terms.le, terms.lt, terms.eq])(side(), side()) for _ in range(3)]
        body = terms.and_([facts[0], terms.or_([facts[1], terms.not_(facts[2])]) if random.randrange(2) else facts[1]])
        result = compiled([m, r], [exists([n], body)])
        direct = compiled([n, m, r], [body])
        for point in [(random.randint(-2, 2), Fraction(random.randint(-8, 8), 4)) for _ in range(8)]:
            assert result(point)[0] == any(direct((value, *point))[0] for value in range(-60, 61))
