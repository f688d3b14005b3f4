"""All derivations of a bounded shape, as one SMT formula.

The checker unfolds the predicates that a model leaves undefined, the way back from inlining finds the inferences
that were skipped, and bounded model checking unfolds ever deeper.

NOTE(places): a derivation is a tree, and each of its atoms needs variables of its own. Atoms share the variables
of one `Node` when they have the same predicate and the same place, where a place is the list of branches taken from
the root. Two atoms of one tree never do: on different branches their places differ, and on one branch either their
predicates differ (nothing that is unfolded is recursive) or every step counts as a branch (`recursive`).
A predicate that only one body atom mentions has nothing to share, so its node is that atom, which saves equalities.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Inference
from hflz_chc.terms import BOOL, TRUE, Predicate, Sort, Term, all_equal, and_, apply, implies, or_, var


class Node(NamedTuple):
    """If `used` is true, `atom` is derived by one of the `instances`, which are there once the node is expanded."""

    used: Term
    atom: Term
    place: int
    instances: list["Instance"]


class Instance(NamedTuple):
    """A copy of a clause. `premises` has a node for each body atom that is unfolded, and the atom itself otherwise."""

    clause: int
    chosen: Term
    renaming: dict[Term, Term]
    head: Term | None
    premises: list[Node | Term]
    constraint: Term
    """What follows if it is chosen."""


class Expansion:
    """`unfolds` picks the predicates to unfold; `leaf` gives the condition on an atom of any other.

    An atom whose predicate has one of the `anchors` must also equal that. All new variables start with `prefix`.
    """

    def __init__(
        self,
        problem: ClauseSet,
        unfolds: Callable[[Predicate], bool],
        leaf: Callable[[Term], Term],
        *,
        recursive: bool = False,
        anchors: Mapping[Predicate, Term] | None = None,
        prefix: str = "u",
    ) -> None:
        self._anchors, self._prefix = anchors or {}, prefix
        self._clauses, self._by_head = problem.clauses, problem.by_head()
        self._unfolds, self._leaf, self._recursive = unfolds, leaf, recursive
        self._mentions = Counter(atom.predicate for clause in problem.clauses for atom in clause.body)
        self._variables: dict[int, list[Term]] = {}
        self._count = 0
        self._nodes: dict[tuple[Predicate, int], Node] = {}
        self._places: dict[tuple[int, int], int] = {}
        self._constraints: list[Term] = []
        self.frontier: list[Node] = []

    def root(self, clause: int, target: Term | None = None) -> Instance:
        """If the instance is `chosen`, the clause's body holds and its head is `target`."""
        return self._instantiate(clause, 0, target)

    def deepen(self) -> None:
        """Expand the nodes of the frontier."""
        nodes, self.frontier = self.frontier, []
        for node in nodes:
            positions = self._by_head[node.atom.predicate]
            node.instances.extend([self._instantiate(position, node.place, node.atom) for position in positions])
            self._constraints.append(_choice(node))

    def finish(self) -> None:
        while self.frontier:
            self.deepen()

    def take_constraints(self) -> list[Term]:
        """The part of the formula that has been built since the last call."""
        constraints, self._constraints = self._constraints, []
        return constraints

    def _fresh(self, sort: Sort) -> Term:
        self._count += 1
        return var(f"{self._prefix}!{self._count}", sort)

    def _instantiate(self, position: int, place: int, target: Term | None) -> Instance:
        clause = self._clauses[position]
        renaming: dict[Term, Term] = {}
        links = [] if target is None or clause.head is None else [(clause.head, target)]
        nodes: dict[int, Node] = {}
        private: dict[int, int] = {}
        inner = [i for i, atom in enumerate(clause.body) if self._unfolds(atom.predicate)]
        for branch, i in enumerate(inner):
            branches = self._recursive or len(inner) > 1
            below = self._places.setdefault((place, branch), len(self._places) + 1) if branches else place
            if self._recursive or self._mentions[clause.body[i].predicate] > 1:
                nodes[i] = self._node(clause.body[i].predicate, below)
                links.append((clause.body[i], nodes[i].atom))
            else:
                private[i] = below
        links += [(atom, self._anchors[atom.predicate]) for atom in clause.body if atom.predicate in self._anchors]
        for written, shared in links:
            for arg, variable in zip(written.args, shared.args, strict=True):
                if arg.op == "var":
                    renaming.setdefault(arg, variable)
        if position not in self._variables:
            self._variables[position] = clause.variables()
        for variable in self._variables[position]:
            if variable not in renaming:
                renaming[variable] = self._fresh(variable.sort)
        copy = clause.substitute(renaming)
        nodes.update({i: self._open(copy.body[i], below) for i, below in private.items()})
        conditions = [copy.constraint]
        if target is not None and copy.head is not None:
            conditions.append(all_equal(copy.head.args, target.args))
        for i, atom in enumerate(copy.body):
            conditions += (
                [nodes[i].used, all_equal(atom.args, nodes[i].atom.args)] if i in nodes else [self._leaf(atom)]
            )
            if atom.predicate in self._anchors:
                conditions.append(all_equal(atom.args, self._anchors[atom.predicate].args))
        chosen = self._fresh(BOOL)
        self._constraints.append(implies(chosen, and_(conditions)))
        premises = [nodes.get(i, atom) for i, atom in enumerate(copy.body)]
        return Instance(position, chosen, renaming, copy.head, premises, self._constraints[-1])

    def _node(self, predicate: Predicate, place: int) -> Node:
        if (predicate, place) not in self._nodes:
            atom = apply(predicate, [self._fresh(sort) for sort in predicate.sorts])
            self._nodes[predicate, place] = self._open(atom, place)
        return self._nodes[predicate, place]

    def _open(self, atom: Term, place: int) -> Node:
        self.frontier.append(Node(self._fresh(BOOL), atom, place, []))
        return self.frontier[-1]


def _choice(node: Node) -> Term:
    return implies(node.used, or_(instance.chosen for instance in node.instances))


def constraints_below(root: Instance) -> list[Term]:
    """The part of a finished formula that bears on one root. Other roots may share its nodes."""
    instances, constraints, seen = [root], [], set()
    for instance in instances:
        constraints.append(instance.constraint)
        for node in instance.premises:
            if isinstance(node, Node) and node.used not in seen:
                seen.add(node.used)
                constraints.append(_choice(node))
                instances += node.instances
    return constraints


def inferences_of(
    instances: Sequence[Instance], value: Callable[[Term], Term], premise: Callable[[Term], int], offset: int
) -> list[Inference]:
    """The derivation that a solution chooses, numbered from `offset`. `premise` gives the index of a leaf's fact."""
    result: list[Inference] = []

    def extract(options: Sequence[Instance]) -> int:
        chosen = next(each for each in options if value(each.chosen) is TRUE)
        premises = [extract(each.instances) if isinstance(each, Node) else premise(each) for each in chosen.premises]
        values = {variable: value(copy) for variable, copy in chosen.renaming.items()}
        result.append(Inference(chosen.clause, values, tuple(premises)))
        return offset + len(result) - 1

    extract(instances)
    return result
