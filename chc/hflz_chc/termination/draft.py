"""A flowchart, with the steps that led to it as the checker reads them."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from hflz_chc.certificate.flowcharts import START, Flowchart, Refinement, chained, refined, retired
from hflz_chc.certificate.termination import Data, Ranking
from hflz_chc.smt.solver import Solver
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import TRUE, Term

SETTINGS = {"rlimit": 300_000}
_FEW_PATHS, _FEW_EDGES = 12, 60


class Draft:
    def __init__(self, chart: Flowchart, steps: Iterable[Data] = ()) -> None:
        self.chart, self.steps = chart, list(steps)

    def copy(self) -> "Draft":
        return Draft(self.chart, self.steps)

    def text(self, term: Term) -> str:
        return print_term(term, variables=self.chart.variables)

    def rank(self, ranking: Ranking) -> None:
        tuples = [[place, list(map(self.text, terms))] for place, terms in ranking.tuples.items()]
        self.steps.append({"ranking": tuples, "lowering": list(ranking.lowering)})
        self.chart = retired(self.chart, ranking.lowering)

    def refine(self, refinement: Refinement) -> None:
        origins, invariants, targets = refinement
        places = [[origin, self.text(each)] for origin, each in zip(origins, invariants, strict=True)]
        self.steps.append({"places": places, "edges": [[*key, list(each)] for key, each in targets.items()]})
        self.chart = refined(self.chart, refinement)

    def assume(self, invariants: dict[int, Term]) -> None:
        """Add inductive invariants to the guards, and drop the edges that are then impossible."""
        solver, places = Solver(SETTINGS), range(len(self.chart.names))
        known = [invariants.get(place, TRUE) for place in places]
        targets = {
            (edge.source, position): [edge.target]
            for position, edge in enumerate(self.chart.edges)
            if solver.may_hold([known[edge.source], edge.guard])
        }
        if len(targets) < len(self.chart.edges) or any(each is not TRUE for each in known):
            self.refine(Refinement(places, known, targets))

    def shorten(self) -> None:
        """Chain the places that add no edge that way, and more while the chart is small."""
        while places := self._to_chain(spare=0):
            self._chain(places)
        self.assume({})
        while len(self.chart.edges) <= _FEW_EDGES and (places := self._to_chain(spare=_FEW_PATHS)):
            self._chain(places)
            self.assume({})

    def _chain(self, places: list[int]) -> None:
        self.steps.append({"chain": places})
        self.chart = chained(self.chart, places)

    def _to_chain(self, spare: int) -> list[int]:
        """Together they add at most `spare` edges. The heads of loops are last, as readers know those."""
        forwards, backwards = defaultdict[int, Counter[int]](Counter), defaultdict[int, Counter[int]](Counter)
        for edge in self.chart.edges:
            forwards[edge.source][edge.target] += 1
            backwards[edge.target][edge.source] += 1

        def growth(place: int) -> int:
            entering, leaving = backwards[place].total(), forwards[place].total()
            return entering * leaving - entering - leaving

        heads, chosen = _loop_heads(forwards), list[int]()
        # The first places stay, so that a lasso shows the values that it starts with.
        for place in sorted(
            backwards.keys() - forwards[START].keys(), key=lambda each: (each in heads, growth(each), each)
        ):
            if place not in forwards[place] and growth(place) <= spare and not (chosen and place in heads):
                spare -= max(growth(place), 0)
                chosen.append(place)
                sources, targets = backwards.pop(place), forwards.pop(place)
                for source, count in sources.items():
                    del forwards[source][place]
                    forwards[source].update({each: count * more for each, more in targets.items()})
                for target, count in targets.items():
                    del backwards[target][place]
                    backwards[target].update({each: count * more for each, more in sources.items()})
        return chosen


def _loop_heads(successors: dict[int, Counter[int]]) -> set[int]:
    heads, is_open = set(), dict[int, bool]()

    def visit(place: int) -> None:
        is_open[place] = True
        for each in list(successors[place]):
            if each not in is_open:
                visit(each)
            elif is_open[each]:
                heads.add(each)
        is_open[place] = False

    visit(START)
    return heads
