"""The shapes of claim that are tried, given the features that matter."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, permutations
from math import gcd

from hflz_ocaml.audit.summaries.conditions.claims import ANY, LENGTH, Atom, Claim, Feature, Form, paths_of, variants
from hflz_ocaml.audit.summaries.conditions.survey import Survey

NEAR = (-1, 0, 1)


def form(*terms: tuple[Feature, int]) -> Form:
    total: dict[Feature, int] = {}
    for feature, factor in terms:
        total[feature] = total.get(feature, 0) + factor
    return tuple(sorted([each for each in total.items() if each[1]], key=str))


def negated(own: Form) -> Form:
    return tuple([(feature, -factor) for feature, factor in own])


def around(own: Form, bounds: Iterable[int] = NEAR) -> Iterator[Claim]:
    """That it is at most, or at least, each of these."""
    for bound in bounds if own else ():
        yield ((own, bound),)
        yield ((negated(own), -bound),)


def difference(one: Feature, other: Feature) -> Form:
    return form((one, 1), (other, -1))


def is_test(feature: Feature) -> bool:
    return isinstance(feature[-1], str) and feature[-1].startswith("is ")


def is_length(feature: Feature) -> bool:
    return bool(feature[-1] == LENGTH)


def unless(guards: Iterable[Atom], claims: Iterable[Claim]) -> list[Claim]:
    """Each claim, or else one of the guards."""
    listed = list(claims)
    return [(guard, *claim) for guard in guards for claim in listed]


def either_way(flag: Feature) -> list[Atom]:
    return [(((flag, 1),), 0), (((flag, -1),), -1)]


def where_defined(claims: Iterable[Claim], survey: Survey) -> list[Claim]:
    """A claim about the field of a variant's constructor is made only of values that have it."""
    known: dict[Feature, list[Atom]] = {}

    def guards(feature: Feature) -> list[Atom]:
        if feature not in known:
            owners = [each for path in paths_of([feature]) for each in variants(path, survey)]
            tests = [(*prefix, f"is {survey.names[each]}") for prefix, each in owners]
            known[feature] = [(((test, 1),), 0) for test in tests]
        return known[feature]

    return [
        (*dict.fromkeys([guard for own, _ in claim for each, _ in own for guard in guards(each)]), *claim)
        for claim in claims
    ]


def for_recursion(
    own: Sequence[Feature],
    context: Sequence[Feature],
    starts: Mapping[Feature, Feature],
    mined: Sequence[Atom],
    is_rich: bool,
) -> list[Claim]:
    """The `own` features change. `starts` has what some of them were before."""
    numbers, tests = [each for each in own if not is_test(each)], [each for each in own if is_test(each)]
    plain = [claim for each in numbers for claim in around(((each, 1),))]
    plain += [(atom,) for each in tests for atom in either_way(each)]
    found = [claim for (sum, bound) in mined for claim in around(sum, range(bound - 1, bound + 3))]
    outer = [claim for each in numbers for other in context for claim in around(difference(each, other))]
    inner = [claim for each, other in combinations(numbers, 2) for claim in around(difference(each, other))]
    claims = plain + found + outer + inner
    moving = [each for each in numbers if each in starts and ANY not in each]
    claims += [claim for each in own if each in starts for claim in around(difference(each, starts[each]), [0])]
    for each, other in combinations(moving, 2):
        for a, b in [(1, 1), (1, -1), *([(k, s) for k in (2, 3, 4) for s in (1, -1)] if is_rich else [])]:
            for x, y in dict.fromkeys([(each, other), (other, each)][: 1 + (a > 1)]):
                claims += around(form((x, a), (starts[x], -a), (y, b), (starts[y], -b)), [0])
    for three in combinations([each for each in moving if not is_length(each)][:4], 3):
        for total in three:  # In a merge, one counter advances whenever one of two others does.
            signs = [(each, 1 if each == total else -1) for each in three]
            claims += around(form(*signs, *[(starts[each], -sign) for each, sign in signs]), [0])
    for each, other in combinations([each for each in moving if not is_length(each)][:4], 2):
        for size in [*filter(is_length, [*numbers, *context])][:3]:  # An offset and a count stay in their array.
            claims.append(((form((each, 1), (other, 1), (size, -1)), 0),))
    sizes = [each for each in moving if is_length(each)]
    claims += around(form(*[term for each in sizes for term in ((each, 1), (starts[each], -1))]), [0])
    claims += unless([guard for each in tests for guard in either_way(each)], plain + found)
    if is_rich:
        unmoved = [claim[0] for each in moving[:3] for claim in around(difference(each, starts[each]), [0])]
        sides = [guard for each in numbers[:3] for guard in (*either_way(each), (((each, 1),), -1))]
        claims += unless(unmoved + sides, plain + found + outer)
        for each in moving:
            claims += around(difference(("%", each, 2), ("%", starts[each], 2)), [0])
        for each, other in combinations(numbers[:5], 2):
            for third in [*numbers[:5], *context[:4]]:
                claims += around(form((each, 1), (other, 1), (third, -1)))
        for each in numbers[:4]:
            claims += [
                claim
                for a, b in combinations(context[:5], 2)
                for claim in around(form((each, 1), (a, -1), (b, -1)), [0])
            ]
    return claims


def in_step(strides: Mapping[Feature, Iterable[int]], starts: Mapping[Feature, Feature]) -> list[Claim]:
    """Counters that advance by constants keep their ratio and their residues, as 3 bytes give 4 digits of Base64."""
    claims: list[Claim] = []
    steps = [(each, step) for each, own in strides.items() for step in own]
    for (x, a), (y, b) in combinations(steps, 2):
        claims += around(form((x, b), (starts[x], -b), (y, -a), (starts[y], a)), [0]) if abs(a) != abs(b) else ()
    for each, own in strides.items():
        if (modulus := gcd(*own)) > 1:
            claims += around(difference(("%", each, modulus), ("%", starts[each], modulus)), [0])
    return claims


def for_data(
    features: Sequence[Feature], flags: Sequence[Feature], constants: Sequence[int], is_rich: bool
) -> list[Claim]:
    """The `flags` are 0 or 1."""
    plain = [claim for each in features for claim in around(((each, 1),), [*NEAR, *constants])]
    pairs = [claim for each, other in combinations(features, 2) for claim in around(difference(each, other))]
    claims = plain + pairs + [claim for each in flags for claim in around(((each, 1),), [0, 1])]
    scalars = [each for each in features if ANY not in each]
    lengths, numbers = [each for each in scalars if is_length(each)], [each for each in scalars if not is_length(each)]
    for each, other in permutations(scalars, 2):
        if not is_length(each):
            claims += unless([(((each, 1),), 0), (((other, 1),), 0)], [((difference(each, other), -1),)])
    for each, other in combinations(numbers[:6], 2):
        for third in scalars if is_rich else lengths:
            claims += around(form((each, 1), (other, 1), (third, -1)), [0])
    for each, other in combinations(lengths[:4], 2):
        claims += [claim for third in numbers for claim in around(form((each, 1), (other, 1), (third, -1)), [0])]
    for each, other in permutations(lengths[:3], 2):
        claims += unless([(((each, -1),), -1)], [((((other, 1),), 0),)])
    for length in lengths:
        factors = [2, *[each for each in constants if 2 < each <= 64][:3], 8]
        claims += [claim for each in numbers for k in factors for claim in around(form((length, k), (each, -1)), [0])]
        claims += [claim for each in numbers for k in factors for claim in around(form((length, 1), (each, -k)), [0])]
    small = [claim for each in [*features, *flags] for claim in around(((each, 1),), [0, 1])]
    guards = [guard for each in flags for guard in either_way(each)]
    if is_rich:
        guards += [guard for each in scalars[:6] for guard in either_way(each)]
    return claims + unless(guards, small + pairs * (is_rich and len(features) < 7))


def with_products(features: Sequence[Feature]) -> list[Claim]:
    """That a length is the product of two fields, as in a matrix."""
    scalars = [each for each in features if ANY not in each]
    numbers = [each for each in scalars if not is_length(each)][:4]
    products = [("*", a, b) for position, a in enumerate(numbers) for b in numbers[position:]]
    return [
        claim
        for length in filter(is_length, scalars)
        for each in products
        for claim in around(difference(length, each), [0])
    ]
