"""Rankings and lassos in the names of the input."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from hflz_chc.certificate.flowcharts import Edge, Flowchart, Refinement
from hflz_chc.certificate.termination import Data, Ranking, reaching, recurrence_of, stem_of, steps_of
from hflz_chc.evidence import Inference
from hflz_chc.models.narration import conclusion, loop_ends
from hflz_chc.terms import TRUE, Term, substitute, var

_MOST_ROUTES = 4


class Narration:
    """`variables` has the arguments of each predicate by their names, `show` prints a term, and `label` a predicate."""

    def __init__(
        self,
        chart: Flowchart,
        evidence: Data,
        variables: Mapping[str, Sequence[Term]],
        show: Callable[[Term], str],
        label: Callable[[str], str] = str,
    ) -> None:
        self._evidence, self._variables, self._label = evidence, variables, label
        self._show: Callable[[Term], str] = lambda term: " ".join(map(str.strip, show(term).splitlines()))
        self._steps = list(steps_of(chart, evidence))
        self._last = self._steps[-1][2] if self._steps else chart

    def lines(self) -> list[str]:
        if "recurrence" in self._evidence:
            return list(self._lasso())
        rankings = [(chart, step) for chart, step, _ in self._steps if isinstance(step, Ranking)]
        lines = [line for number, each in enumerate(rankings, 1) for line in self._ranking(number, *each)]
        return lines or ["no cycle can be taken for ever, since its conditions exclude each other or never hold"]

    def measures(self) -> dict[str, list[str]] | None:
        """For each predicate, a tuple that falls lexicographically at each step, if the rankings amount to that.

        They do if each is about a single place, and no predicate is split into several.
        """
        found: dict[str, list[str]] = {}
        for chart, step, _ in self._steps:
            tuples = step.tuples if isinstance(step, Ranking) else {}
            for place, terms in tuples.items():
                if len(tuples) > 1 or chart.names.count(chart.names[place]) > 1:
                    return None
                found.setdefault(chart.names[place], []).extend([self._at(chart, place, each) for each in terms])
        return found

    def invariants(self) -> list[str]:
        """What the last refinement of each place says, if anything. A place that was split has several cases."""
        cases: dict[str, list[str]] = {}
        for _, step, chart in self._steps:
            if isinstance(step, Refinement):
                new: dict[str, list[str]] = {}
                for place in sorted({edge.source for edge in chart.edges}):
                    new.setdefault(chart.names[place], []).append(self._at(chart, place, step.invariants[place]))
                cases.update({name: texts for name, texts in new.items() if self._show(TRUE) not in texts})
        return [f"at {self._label(name)}: {'; or '.join(dict.fromkeys(texts))}" for name, texts in cases.items()]

    def _named(self, chart: Flowchart, place: int) -> dict[Term, Term]:
        own = self._variables.get(chart.names[place], ())
        return {var(f"x{i}", each.sort): each for i, each in enumerate(own)}

    def _at(self, chart: Flowchart, place: int, term: Term) -> str:
        return self._show(substitute(term, self._named(chart, place)))

    def _ranking(self, number: int, chart: Flowchart, ranking: Ranking) -> Iterator[str]:
        routes = list(dict.fromkeys(self._route(chart, chart.edges[each]) for each in ranking.lowering))
        more = f", and {len(routes) - _MOST_ROUTES} more" if len(routes) > _MOST_ROUTES else ""
        yield f"ranking {number} falls along {', '.join(routes[:_MOST_ROUTES])}{more}"
        for place, terms in ranking.tuples.items():
            phases = ", then ".join(self._at(chart, place, each) for each in terms)
            yield f"  at {self._label(chart.names[place])}: {phases}"

    def _lasso(self) -> Iterator[str]:
        chart = self._last
        recurrence = recurrence_of(chart, self._evidence["recurrence"])
        clauses = reaching(chart, [recurrence])
        stem = stem_of(clauses, self._evidence)
        for each in stem.inferences[:-1]:
            if isinstance(each, Inference):
                edge, atom = chart.edges[each.clause], conclusion(clauses, each)
                how = self._route(chart, edge)
            else:
                edge, atom = chart.edges[each.body[-1].clause], loop_ends(clauses, stem, each)[1]
                route = [name for step in each.body for name in chart.edges[step.clause].route]
                loop = edge._replace(source=edge.target, route=tuple(route))
                how = f"{each.rounds} rounds of {self._route(chart, loop)}"
            named = self._named(chart, edge.target)
            pairs = [(named[x], value) for x, value in zip(chart.variables, atom.args, strict=True) if x in named]
            yield (
                how
                + (": " if pairs else "")
                + ", ".join(f"{self._show(x)} = {self._show(value)}" for x, value in pairs)
            )
        for cycle in recurrence.cycles:
            named = self._named(chart, cycle.source)
            yield f"for ever: {self._route(chart, cycle)}"
            yield from (
                f"  {self._show(named[x])} := {self._at(chart, cycle.source, value)}"
                for x, value in cycle.updates.items()
                if x in named
            )
        if recurrence.states is not TRUE:
            yield f"  always with {self._at(chart, recurrence.cycles[0].source, recurrence.states)}"

    def _route(self, chart: Flowchart, edge: Edge) -> str:
        """The start and the trap have no names."""
        return (
            " -> ".join([self._label(each) for each in (chart.names[edge.source], *edge.route) if each]) or "a failure"
        )
