"""The interface of goals about programs, which add runs, more views, and the names of its functions."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hflz.frontend import Goal, Goals, Output, Search, View, Witness
from hflz_chc.terms import Term

if TYPE_CHECKING:
    from hflz.frontend.signatures import Signature


class Route(NamedTuple):
    """A view that is made for one `engine` of one `backend`, and only by the worker that needs it.

    `weight` is its share of the time, as for a `Search`.
    """

    name: str
    view: Callable[[], View]
    backend: str
    engine: str
    weight: float


class Glossary(NamedTuple):
    """For a view that is a product with an automaton: the `lines` that describe that, and a label for each equation."""

    lines: Sequence[str]
    labels: Mapping[str, str]


class ExecutableGoal(Goal):
    """A question about a program that can be run. Its formulas may only approximate it."""

    other_inputs: bytes = b""
    """Stands for what was read besides the source, such as the other files of a project, wherever they lie."""

    is_termination: bool = False
    """The first view is a program in continuation-passing style, and says that every run ends."""

    def further_views(self) -> Sequence[View]:
        """Formulas that prove a few goals which the `views` cannot. They get a small share of the race, and late."""
        return ()

    def routes(self) -> Sequence[Route]:
        return ()

    def every_view(self) -> Iterator[View]:
        yield from self.views()
        yield from self.further_views()
        yield from (each.view() for each in self.routes())

    def view_named(self, name: str) -> View | None:
        own = (each.view() for each in self.routes() if each.name == name)
        return next(own, None) or super().view_named(name)

    def veto(self) -> Search | None:
        """A search for a failure that the assumptions of a proof hide. It has to give up before the goal holds.

        So it must be quick, and do the same whatever its seed.
        """
        return None

    def reservations(self) -> Sequence[str]:
        """Why a proof would say less than its verdict does. While there is any, no proof is accepted."""
        return ()

    @abstractmethod
    def witness_from(self, view: View, values: Sequence[Term]) -> Witness:
        """Turn the values that a refutation of `view` gives to its ∀s, in the order met, into a witness."""

    def outputs(self, witness: Witness | None) -> Sequence[Output]:
        """The files to write with a verdict."""
        return ()

    def explains_by_types(self, witness: Witness | None) -> bool:
        """Whether this proof of the front end's own is explained by the refinement types of the first view too."""
        return False

    def signatures(self, view: View) -> Sequence["Signature"]:
        """The equations of a view that the user knows, for explanations and hints."""
        return signatures_of(None, view)

    def glossary(self, view: View) -> Glossary | None:
        return None


def asks_termination(goal: Goal) -> bool:
    return isinstance(goal, ExecutableGoal) and goal.is_termination


def veto_of(goal: Goal | Goals) -> Search | None:
    return goal.veto() if isinstance(goal, ExecutableGoal) else None


def signatures_of(goal: Goal | None, view: View) -> Sequence["Signature"]:
    """Those that a program gives, or else each equation as it stands."""
    from hflz.frontend.signatures import plain_signatures

    return goal.signatures(view) if isinstance(goal, ExecutableGoal) else plain_signatures(view.system)
