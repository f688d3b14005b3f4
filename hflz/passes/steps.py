"""The table of steps, and a formula together with the steps that led to it."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from hflz.frontend import View
from hflz.logic.dual import dual
from hflz.logic.system import System
from hflz.passes.bound import bound, relax
from hflz.passes.exclusive import split_exclusive
from hflz.passes.inline import drop_parameters, inline
from hflz.passes.quantifiers import as_quantifiers, use_witnesses
from hflz.passes.specialise import specialise
from hflz.passes.threading import product, sequence
from hflz.passes.tidy import tidy


class Rule(NamedTuple):
    """`proves`: the input is valid if the output is. `refutes`: the input is invalid if the output is."""

    apply: Callable[..., System]
    proves: bool = True
    refutes: bool = True


def _on_demand(module: str, function: str) -> Callable[..., System]:
    """A step that an easy problem does not need, and so should not pay for importing."""

    def apply(system: System, **choices: Any) -> System:
        result: System = getattr(import_module(f"hflz.passes.{module}"), function)(system, **choices)
        return result

    return apply


def _annotation(module: str, function: str) -> Rule:
    def apply(system: System, **choices: Any) -> System:
        from hflz.passes.erasure import erasable

        return erasable(getattr(import_module(f"hflz.annotations.{module}"), function)(system, **choices), system)

    return Rule(apply)


RULES = {
    "tidy": Rule(tidy),
    "exclusive": Rule(split_exclusive),
    "inline": Rule(inline),
    "drop": Rule(drop_parameters),
    "quantify": Rule(as_quantifiers),
    "specialise": Rule(specialise),
    "copy": Rule(_on_demand("copies", "copy_uses")),
    "ghosts": _annotation("ghosts", "add_ghosts"),
    "carry": _annotation("carry", "carry"),
    "sizes": _annotation("sizes", "add_sizes"),
    "defunctionalise": Rule(_on_demand("defunctionalise", "defunctionalise")),
    "one-point": Rule(_on_demand("one_point", "one_point")),
    "shift": Rule(_on_demand("shift", "shift")),
    "iterate": Rule(_on_demand("iterate", "iterate")),
    "product": Rule(product),
    "sequence": Rule(sequence),
    "bound": Rule(bound, refutes=False),
    "rank": Rule(_on_demand("rank", "rank"), refutes=False),
    "witness": Rule(use_witnesses, refutes=False),
    "fold": Rule(_on_demand("fold", "fold"), refutes=False),
    "instantiate": Rule(_on_demand("instantiate", "instantiate"), refutes=False),
    "invariants": Rule(_on_demand("invariants", "use_invariants"), refutes=False),
    "relax": Rule(relax, proves=False),
}


class Reduced(NamedTuple):
    """A formula, and the way back: what its being valid or invalid says about the goal, if anything."""

    view: View
    steps: tuple[Mapping[str, Any], ...]
    system: System
    if_valid: bool | None
    if_invalid: bool | None

    @staticmethod
    def of(view: View) -> "Reduced":
        return Reduced(view, (), view.system, True if view.proves else None, False if view.refutes else None)

    @property
    def is_exact(self) -> bool:
        """No step so far has approximated."""
        rules = [RULES[each["step"]] for each in self.steps if each["step"] != "dual"]
        return all(rule.proves and rule.refutes for rule in rules)

    def then(self, step: str, **choices: Any) -> "Reduced":
        """Apply a step. `choices` are JSON data. A step that changes nothing is not recorded."""
        steps = (*self.steps, {"step": step, **choices})
        if step == "dual":
            return Reduced(self.view, steps, dual(self.system), self.if_invalid, self.if_valid)
        rule = RULES[step]
        system = rule.apply(self.system, **choices)
        if system == self.system:
            return self
        return Reduced(
            self.view, steps, system, self.if_valid if rule.proves else None, self.if_invalid if rule.refutes else None
        )
