"""Refinement types as text, which `hints.py` reads back."""

from collections.abc import Iterator, Mapping, Sequence

from hflz.explanation.frames import Frame, Place, frame_of
from hflz.frontend.signatures import Data, Group, Shape, Signature, leaves
from hflz.syntax.names import spell
from hflz.syntax.printer import print_term
from hflz_chc import terms
from hflz_chc.terms import TRUE, Names, Sort, Term

_AS_IN_PROGRAMS = {"and": "&&", "or": "||", "!=": "<>", "%": "mod"}


def sort_word(sort: Sort) -> str:
    return str(sort).lower()


def named(refinement: Term, scope: Sequence[Term]) -> Term:
    """From the parameters of a model to the variables of a frame."""
    return terms.substitute(refinement, dict(zip(positional(scope), scope, strict=True)))


def positional(scope: Sequence[Term]) -> list[Term]:
    return [terms.var(f"x{i}", each.sort) for i, each in enumerate(scope)]


def print_type(signature: Signature, refinements: Mapping[Place, Term], ghosts: int = 0) -> str:
    """The first so many captured variables are `ghosts`, which are shown only if a refinement mentions them."""
    top = frame_of(signature)
    printer = _Printer(top, refinements, direct=signature.shape.result is not None)
    return f"{signature.label} : {printer.function(top, len(signature.captured), ghosts)}"


class _Printer:
    def __init__(self, top: Frame, refinements: Mapping[Place, Term], direct: bool) -> None:
        self._refinements = {each.place: named(refinements.get(each.place, TRUE), each.scope) for each in top.walk()}
        self._direct = direct

    def function(self, frame: Frame, captured: int = 0, ghosts: int = 0) -> str:
        items = self._items(frame)
        if frame.result is not None:
            last = self._items(frame.result)[0]
        else:
            last = f"o[{self._condition(self._refinements[frame.place], frame.scope[-1:])}]"
        mentioned = self._mentioned(frame) if ghosts else set()
        outer = [item for i, item in enumerate(items[:captured]) if i >= ghosts or frame.scope[i] in mentioned]
        return (f"[{', '.join(outer)}] " if outer else "") + " -> ".join([*items[captured:], last])

    def _mentioned(self, frame: Frame) -> set[Term]:
        return set(terms.free_variables(*[self._refinements[each.place] for each in frame.walk()]))

    def _items(self, frame: Frame) -> list[str]:
        """Each conjunct goes to the last variable that it mentions, or else to the last item."""
        own = [slot for slot in frame.slots if isinstance(slot, Term)]
        placed: dict[Term | None, list[Term]] = {}
        for conjunct in terms.conjuncts(self._refinements[frame.place]) if self._direct else ():
            free = terms.free_variables(conjunct)
            placed.setdefault(next((each for each in reversed(own) if each in free), None), []).append(conjunct)
        if own and None in placed and isinstance(frame.shapes[-1], Data):
            placed.setdefault(own[-1], []).extend(placed.pop(None))
        mentioned = self._mentioned(frame)
        slots = iter(frame.slots)
        items = [self._item(shape, slots, placed, mentioned) for shape in frame.shapes]
        if None in placed:
            items[-1] = f"{{{items[-1]} | {self._condition(terms.and_(placed[None]), ())}}}"
        return items

    def _item(
        self, shape: Shape, slots: Iterator[Term | Frame], placed: Mapping[Term | None, list[Term]], used: set[Term]
    ) -> str:
        if isinstance(shape, Group):
            items = [self._item(each, slots, placed, used) for each in shape.items]
            return f"({' * '.join(items)})" if items else shape.word
        slot = next(slots)
        if isinstance(slot, Frame):
            return (f"{spell(shape.name)}:" if shape.name else "") + f"({self.function(slot)})"
        text = (f"{spell(slot.name)}:" if shape.name or slot in used or slot in placed else "") + sort_word(slot.sort)
        return f"{{{text} | {self._condition(terms.and_(placed[slot]), [slot])}}}" if slot in placed else text

    def _condition(self, term: Term, subject: Sequence[Term]) -> str:
        return print_condition(term, subject, self._direct)


def print_condition(
    term: Term, subject: Sequence[Term] = (), direct: bool = True, shown: Mapping[Term, str] = {}
) -> str:
    """On one line, and if `direct` with the operators of programs."""
    # Comparisons start with their alphabetically first variable, so the subject borrows such a name.
    first = Names([each.name for each in terms.free_variables(term)]).fresh("A'")
    borrowed = {each: terms.var(first, each.sort) for each in subject}
    shown = {**shown, **{new: spell(old.name) for old, new in borrowed.items()}}
    return print_term(terms.substitute(term, borrowed), _AS_IN_PROGRAMS if direct else {}, shown).replace("\n  ", " ")


def print_call(signature: Signature, values: Sequence[Term | None]) -> str:
    """`values` has one entry for each parameter of the equation. A function is shown as `_`."""
    rest = iter(values[len(list(leaves(signature.captured))) :])

    def show(shape: Shape) -> str:
        if isinstance(shape, Group):
            return f"({', '.join([show(each) for each in shape.items])})" if shape.word == "unit" else "_"
        value = next(rest)
        return "_" if value is None else print_term(value)

    shown = [show(each) for each in signature.shape.params]
    return " ".join([signature.label, *[x if x.isalnum() or x[0] in "_(" else f"({x})" for x in shown]])
