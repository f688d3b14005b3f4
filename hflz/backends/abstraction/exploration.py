"""Builds the abstraction lazily: only for the combinations of known predicates that can arise.

Working out every implication between the predicates at a site would take exponential time. A flow analysis finds the
combinations instead. It merges the functions that are passed in the same place under the same knowledge, so it may
find too many, and the pure model checker has the last word.
"""

from collections import deque
from collections.abc import Iterator

from hflz.backends.abstraction.implications import Implications, Reason
from hflz.certificate.abstraction.outline import Block, Outline, Parameter, Site, function_parameters
from hflz.certificate.abstraction.translation import Predicates, conclusions, instances
from hflz.certificate.refinement import Template
from hflz_chc.terms import FALSE, TRUE, Term

Known = tuple[int, ...]
"""The positions of those predicates of a template that are known to hold."""


class Channel:
    """A place where functions are passed: the blocks that arrive there, and the ways in which they are called."""

    def __init__(self) -> None:
        self.blocks: list[tuple[Block, State | None]] = []
        self.cases: dict[Known, Case] = {}


class Case:
    """One way to call a channel's functions, with a channel for each of their function parameters."""

    def __init__(self, template: Template, known: Known) -> None:
        self.known, self.channels = known, [Channel() for _ in function_parameters(template)]


class State:
    """A block, entered with certain knowledge, inside the states of the blocks around it."""

    def __init__(self, block: Block, parent: "State | None", case: Case, facts: list[Term]) -> None:
        self.block, self.case = block, case
        self.chain: tuple[State, ...] = (*parent.chain, self) if parent else (self,)
        self.facts: tuple[Term, ...] = (*(parent.facts if parent else ()), *facts)
        self.reasons: dict[Site, dict[Term, Reason]] = {}
        self.reached: dict[Site, Case | None] = {}
        """The sites that the facts do not rule out, with the case that each calls. Empty until explored."""


class Exploration:
    def __init__(self, outline: Outline, predicates: Predicates, implications: Implications) -> None:
        self.outline, self.predicates, self._implications = outline, predicates, implications
        self.states: dict[tuple[Block, State | None, Case], State] = {}
        self._distinct: dict[tuple[Block, State | None, Case | Known], State] = {}
        self._facts: dict[Block, list[Term]] = {}
        self._conclusions: dict[Site, list[Term]] = {}
        self._pending: deque[State] = deque()
        self.equations = {name: self._only(block, None) for name, block in outline.equations.items()}
        self._call(self._only(outline.goal, None), outline.goal.template, ())
        self.goal = self._pending[0]

    def facts(self, block: Block) -> list[Term]:
        if block not in self._facts:
            self._facts[block] = instances(self.predicates, block.template, block.data)
        return self._facts[block]

    def conclusions(self, site: Site) -> list[Term]:
        if site not in self._conclusions:
            self._conclusions[site] = conclusions(self.predicates, site)
        return self._conclusions[site]

    def failures(self) -> Iterator[None]:
        """Explores breadth first. Pauses when new states may be false, each time after twice as much work."""
        explored, pause, failing = 0, 0, False
        while self._pending:
            state = self._pending.popleft()
            for site in state.block.sites:
                self._explore(state, site)
            explored += 1
            failing = failing or None in state.reached.values()
            if failing and (explored >= pause or not self._pending):
                pause = 2 * explored
                yield

    def _explore(self, state: State, site: Site) -> None:
        wanted = self.conclusions(site)
        reasons = state.reasons[site] = self._implications.reasons(site, state.facts, wanted)
        if FALSE in reasons:
            return
        if site.call is None:
            state.reached[site] = None
            return
        match site.call.callee:
            case Parameter(depth, position):
                channel = state.chain[depth].case.channels[position]
            case Block() as body:
                channel = self._only(body, state)
            case name:
                channel = self.equations[name]
        known = tuple([i for i, each in enumerate(wanted[1:]) if each in reasons])
        case = state.reached[site] = self._call(channel, site.call.template, known)
        for block, passed in zip(site.call.arguments, case.channels, strict=True):
            passed.blocks.append((block, state))
            for inner in passed.cases.values():
                self._enter(block, state, inner)

    def _only(self, block: Block, parent: State | None) -> Channel:
        channel = Channel()
        channel.blocks.append((block, parent))
        return channel

    def _call(self, channel: Channel, template: Template, known: Known) -> Case:
        if known not in channel.cases:
            channel.cases[known] = Case(template, known)
            for block, parent in channel.blocks:
                self._enter(block, parent, channel.cases[known])
        return channel.cases[known]

    def _enter(self, block: Block, parent: State | None, case: Case) -> None:
        """Cases that tell a closure nothing different share a state, or each level of nesting would double them."""
        facts, old = self.facts(block), parent.facts if parent else ()
        news = tuple([i for i in case.known if facts[i] is not TRUE and facts[i] not in old])
        key = (block, parent, news if parent and not case.channels else case)
        if key not in self._distinct:
            self._distinct[key] = State(block, parent, case, [facts[i] for i in news])
            self._pending.append(self._distinct[key])
        self.states[block, parent, case] = self._distinct[key]
