"""CTL as fixpoints, and the part of CTL and the μ-calculus that says no more than LTL."""

from itertools import count

from hflz.temporal import properties as p
from hflz.temporal.models.model import STEP, Fairness, Model, taken
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.terms import Term


class Fixpoints:
    """`formula` is the spec in the μ-calculus. `origins` leads from its parts back to those of the spec.

    An initial state counts only if it has a fair path. In CTL, no other paths count.
    """

    def __init__(self, model: Model, spec: Property) -> None:
        self._model, self._numbers = model, count()
        self._known: dict[Property, Property] = {}
        self._fair = self._globally(p.TRUE) if model.recurrences else p.TRUE
        self.formula = p.either(p.negate(self._fair), self._translate(spec))
        self.origins = {new: old for old, new in self._known.items()}

    def _translate(self, formula: Property) -> Property:
        if formula not in self._known:
            if formula.op in ("all", "some"):
                path = formula.args[0]
                args = [self._translate(each) for each in path.args]
                if formula.op == "some":
                    result = self._some(path.op, args)
                else:
                    result = p.negate(self._some(p.negate(path).op, [p.negate(each) for each in args]))
            elif "CTL" in formula.logics:
                result = p.junction(formula.op, [self._translate(each) for each in formula.args])
            else:
                result = formula
            self._known[formula] = result
        return self._known[formula]

    def _some(self, op: str, args: list[Property]) -> Property:
        if op == "next":
            return _step(p.both(args[0], self._fair))
        if op == "until":
            return self._until(args[0], p.both(args[1], self._fair))
        if self._model.conditions:
            return p.either(self._until(args[1], p.both(*args, self._fair)), self._globally(args[1]))
        again = self._name()
        return p.make("nu", p.both(args[1], p.either(args[0], _step(again))), data=again.data)

    def _name(self) -> Property:
        return p.make("name", data=f"{next(self._numbers)}")

    def _until(self, way: Property, aim: Property) -> Property:
        again = self._name()
        return aim if aim is p.FALSE else p.make("mu", p.either(aim, p.both(way, _step(again))), data=again.data)

    def _globally(self, body: Property) -> Property:
        """A fair path ends in a set in which each request can be answered without leaving it (Emerson and Lei)."""
        inside = self._name()
        answered = [
            p.either(p.atom(terms.not_(request)), self._until(inside, p.both(inside, _step(inside, response))))
            for request, response in self._model.conditions
        ]
        return self._until(body, p.make("nu", p.both(body, _step(inside), *answered), data=inside.data))


def _step(body: Property, condition: Term = terms.TRUE) -> Property:
    return p.make("diamond", body, data=condition)


def as_ctl(model: Model, formula: Property) -> Property:
    """Rewrites `nu X. a and [] X` as `AG a`, and `mu X. a or <> X` as `EF a`, outside other fixpoints.

    The idle step changes neither, but a recurrence would, since the μ-calculus ignores it.
    """
    if model.recurrences or "μ-calculus" not in formula.logics:
        return formula
    if formula.op in ("and", "or"):
        return p.junction(formula.op, [as_ctl(model, each) for each in formula.args])
    if formula.op in ("mu", "nu") and (body := formula.args[0]).op == ("and" if formula.op == "nu" else "or"):
        steps = terms.lt(STEP, terms.num(model.idle))
        again = p.make("box" if formula.op == "nu" else "diamond", p.make("name", data=formula.data), data=steps)
        rest = p.junction(body.op, [each for each in body.args if each is not again])
        if not rest.free:
            rest = as_ctl(model, rest)
            return p.make("all", p.always(rest)) if formula.op == "nu" else p.make("some", p.eventually(rest))
    return formula


def sufficient(model: Model, formula: Property) -> tuple[Model, Property] | None:
    """A formula of LTL and a model, whose runs all satisfying it implies the spec.

    To show that something can happen, it is enough that it does on the runs that are fair to every transition: each
    state has one. Those runs have all finite behaviours, so only an `AF` or `A[until]` needs the others.
    """
    spec = as_ctl(model, formula)
    if (stronger := linear(model, spec, exact=False)) is None:
        return None
    if model.recurrences or any(each.op == "all" and each.args[0].op == "until" for each in p.subformulas(spec)):
        return model, stronger
    fairness = [Fairness(each.enabled, taken(i)) for i, each in enumerate(model.transitions[:-1])]
    return Model(model.variables, model.initial, model.transitions, [*model.fairness, *fairness]), stronger


def sufficient_without(model: Model, formula: Property, avoided: int) -> tuple[Model, Property] | None:
    """Like `sufficient`, for a spec of `AG`s and `EF`s whose aims are reached by avoiding one transition.

    Each state has a run that is fair to the others, and takes that one only where it must. So it is enough that every
    run which is fair to the others reaches the aim or makes a detour.
    """
    others = [(i, each.enabled) for i, each in enumerate(model.transitions[:-1]) if i != avoided]
    detour = p.atom(terms.and_([taken(avoided), terms.or_([enabled for _, enabled in others])]))
    if model.recurrences or (stronger := linear(model, spec := as_ctl(model, formula), exact=False)) is None:
        return None
    for each in p.subformulas(spec):
        aims = each.op == "some" and p.is_eventually(each.args[0]) and each.args[0].args[1].op == "atom"
        if (each.op == "some" and not aims) or (each.op == "all" and not p.is_always(each.args[0])):
            return None
    excused = p.rewritten(
        stronger, lambda each, args: p.eventually(p.either(args[1], detour)) if each.op == "until" else None
    )
    fairness = [Fairness(enabled, taken(i)) for i, enabled in others]
    return Model(model.variables, model.initial, model.transitions, fairness), excused


def linear(model: Model, formula: Property, *, exact: bool = True) -> Property | None:
    """A formula of LTL that all runs satisfy exactly if the spec holds, if there is an obvious one.

    If not `exact`, it only implies the spec: what holds on all paths holds on some.
    """
    if formula.op == "atom" or formula.logics == {"LTL"}:
        return formula
    if formula.op in ("box", "diamond") and model.recurrences:
        return None
    if formula.op == "diamond" and formula.args[0] is p.TRUE:
        cases = [(each, model.at(i, formula.data)) for i, each in enumerate(model.transitions)]
        known = all(test.op == "const" for _, test in cases)
        return p.atom(terms.or_([each.enabled for each, test in cases if test.data])) if known else None
    quantified = formula.op == "all" or (formula.op == "some" and not exact)
    if not quantified and formula.op not in ("and", "or", "box"):
        return None
    inner = formula.args[0] if quantified else formula
    found = [linear(model, each, exact=exact) for each in inner.args]
    args = [each for each in found if each is not None]
    # A condition on the present state is the same on every path, so the quantifier can move across it.
    open = [i for i, each in enumerate(args) if each.op != "atom"]
    if len(args) < len(found) or (inner.op, len(open) > 1) == ("or", True):
        return None
    if (inner.op == "until" and 1 in open) or (inner.op == "release" and 0 in open):
        return None
    if inner.op == "box":
        return p.either(p.atom(terms.not_(inner.data)), p.make("next", *args))
    return p.make(inner.op, *args) if quantified else p.junction(inner.op, args)
