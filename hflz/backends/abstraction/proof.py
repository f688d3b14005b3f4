"""Turn a finished exploration into the details of a certificate."""

from collections.abc import Hashable
from typing import Any

from hflz.backends.abstraction.exploration import Exploration, State
from hflz.backends.pure import decide
from hflz.certificate.abstraction.outline import Site
from hflz.certificate.abstraction.translation import Translation
from hflz_chc.evidence import Undecided
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import Term

_Fact = tuple[int, int]
"""The depth of a block around a site, and the position of one of its predicates."""

_Cubes = dict[tuple[Site, int], set[frozenset[_Fact]]]
"""What was found to imply each conclusion of each site."""


def proof(exploration: Exploration) -> dict[str, Any]:
    """Has only the predicates that help to rule some site out, which keeps the pure formula small and readable."""
    cubes = _cubes(exploration)
    needed = _needed(cubes)
    kept = {
        name: [i for i in range(len(listed)) if (name, i) in needed] for name, listed in exploration.predicates.items()
    }
    predicates = {name: [exploration.predicates[name][i] for i in positions] for name, positions in kept.items()}
    sites = []
    for site in exploration.outline.sites:
        facts = [(depth, i) for depth in range(len(site.place.chain)) for i in kept.get(_name(site, depth), ())]
        numbers = {fact: number for number, fact in enumerate(facts)}
        wanted = [i + 1 for i in kept.get(site.call.template.predicate.name, ())] if site.call else []
        sites.append([_smallest(cubes.get((site, i), set()), numbers) for i in (0, *wanted)])
    valid, strategy = decide(Translation(exploration.outline, predicates, sites).system)
    if not valid:
        raise Undecided("the counterexample to the abstraction is too long to follow")
    texts = {name: [print_term(each) for each in listed] for name, listed in predicates.items() if listed}
    return {"predicates": texts, "sites": sites, "strategy": strategy}


def _name(site: Site, depth: int) -> str:
    return site.place.chain[depth].template.predicate.name


def _cubes(exploration: Exploration) -> _Cubes:
    cubes: _Cubes = {}
    for state in dict.fromkeys(exploration.states.values()):
        places = _places(exploration, state)
        for site, reasons in state.reasons.items():
            for i, conclusion in enumerate(exploration.conclusions(site)):
                if conclusion in reasons:
                    cubes.setdefault((site, i), set()).add(frozenset([places[each] for each in reasons[conclusion]]))
    return cubes


def _places(exploration: Exploration, state: State) -> dict[Term, _Fact]:
    """A fact that several blocks know is taken from the outermost."""
    return {
        exploration.facts(outer.block)[i]: (depth, i)
        for depth, outer in reversed(list(enumerate(state.chain)))
        for i in outer.case.known
    }


def _needed(cubes: _Cubes) -> set[Hashable]:
    uses: dict[Hashable, list[Hashable]] = {}
    for (site, i), found in cubes.items():
        user = (site.call.template.predicate.name, i - 1) if site.call and i else None
        uses.setdefault(user, []).extend((_name(site, depth), j) for cube in found for depth, j in cube)
    return reachable(uses, [None])


def _smallest(cubes: set[frozenset[_Fact]], numbers: dict[_Fact, int]) -> list[list[int]]:
    return sorted(sorted(numbers[fact] for fact in cube) for cube in cubes if not any(other < cube for other in cubes))
