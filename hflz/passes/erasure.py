"""The rule for every step that only adds integer parameters which nothing reads.

It walks both formulas side by side. They must be the same but for the new parameters and the arguments for those, so
the values of these arguments cannot matter.

An equation shows by its names which parameters are new. For any other function its two types decide, by `_kept`. So
that is what both its definition and its calls have to go by.
"""

from collections.abc import Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Variable
from hflz.logic.system import System
from hflz_chc.evidence import Rejected
from hflz_chc.terms import INT, Sort, Term


def erasable(wide: System, narrow: System) -> System:
    """Gives `wide`, if it means what `narrow` does. Raises `Rejected` otherwise."""
    _Erasure(wide, narrow).check()
    return wide


def _require(condition: object) -> None:
    if not condition:
        raise Rejected("the step does more than add unused integer parameters")


def _kept(wide: Formula, narrow: Formula) -> list[bool]:
    """For each parameter of the wide type, whether the narrow one has it. In a row of integers, the last are new."""
    left, kept = list(narrow.type.params), []
    for each in wide.type.params:
        kept.append(bool(left) and (each is left[0] or (not isinstance(each, Sort) and not isinstance(left[0], Sort))))
        _require(left.pop(0) if kept[-1] else each is INT)
    _require(not left)
    return kept


class _Erasure:
    def __init__(self, wide: System, narrow: System) -> None:
        self._wide, self._narrow, self._old = wide, narrow, set(narrow.bound_names())
        self._masks = {each.name: [x.name in self._old for x in each.params] for each in wide.equations}
        self._refs = {new.ref: old.ref for new, old in zip(wide.equations, narrow.equations, strict=False)}
        self._narrow_of: dict[Variable, Variable] = {}
        self._wide_of: dict[Variable, Variable] = {}
        self._seen: set[tuple[Formula, Formula]] = set()

    def check(self) -> None:
        wide, narrow = self._wide, self._narrow
        _require(wide.lts == narrow.lts and [x[:2] for x in wide.equations] == [x[:2] for x in narrow.equations])
        for new, old in zip(wide.equations, narrow.equations, strict=True):
            self._binders(new.params, old.params)
            self._same(new.body, old.body)
        self._same(wide.goal, narrow.goal)

    def _binders(self, wide: Sequence[Variable], narrow: Sequence[Variable]) -> None:
        kept = [each for each in wide if each.name in self._old]
        _require(len(kept) == len(narrow) and all(f.type_of(each) is INT for each in wide if each not in kept))
        for new, old in zip(kept, narrow, strict=True):
            self._variable(new, old)

    def _variable(self, new: Variable, old: Variable) -> None:
        """Variables correspond one to one throughout, so each has the same binder on both sides."""
        _require(new is old or (isinstance(new, f.Var) and isinstance(old, f.Var)))
        _require(self._narrow_of.setdefault(new, old) is old and self._wide_of.setdefault(old, new) is new)

    def _same(self, wide: Formula, narrow: Formula) -> None:
        if (wide, narrow) in self._seen:
            return
        self._seen.add((wide, narrow))
        match wide, narrow:
            case f.App() | f.Ref(), f.App() | f.Ref():
                self._call(wide, narrow)
                return
            case f.Var(), f.Var():
                self._variable(wide, narrow)
            case f.Lambda(new), f.Lambda(old):
                self._binders(new, old)
                _require(_kept(wide, narrow)[: len(new)] == [each.name in self._old for each in new])
            case f.Junction(new_kind, new_parts), f.Junction(old_kind, old_parts):
                _require(new_kind == old_kind and len(new_parts) == len(old_parts))
            case f.Quantifier(), f.Quantifier():
                _require(wide.universal == narrow.universal and wide.variable is narrow.variable)
            case f.Modal(), f.Modal():
                _require(wide.universal == narrow.universal and wide.action == narrow.action)
            case _:
                _require(isinstance(wide, f.Atom) and wide is narrow)
        for pair in zip(f.parts(wide), f.parts(narrow), strict=True):
            self._same(*pair)

    def _call(self, wide: Formula, narrow: Formula) -> None:
        (head, args), (old_head, old_args) = f.spine(wide), f.spine(narrow)
        if isinstance(head, f.Ref):
            _require(self._refs.get(head) is old_head)
        else:
            self._same(head, old_head)
        mask = self._masks[head.name] if isinstance(head, f.Ref) else _kept(head, old_head)
        kept = [each for each, is_kept in zip(args, mask, strict=False) if is_kept]
        _require(len(kept) == len(old_args) and mask[len(args) :] == _kept(wide, narrow))
        for new, old in zip(kept, old_args, strict=True):
            if isinstance(new, Term) or isinstance(old, Term):
                _require(new is old)
            else:
                self._same(new, old)
