"""Generate the range checks of a model, from the places where an index may be out of range."""

from collections.abc import Sequence

from hflz.temporal import properties as p
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.support.source import Source
from hflz_systems.language.document import RangeCheck
from hflz_systems.language.formulas import Formulas
from hflz_systems.language.hazards import Hazard


class Checks:
    """`option` is set while the text of one is read. An index may then stand in it or in a definition of the file."""

    def __init__(self, source: Source, formulas: Formulas) -> None:
        self._source, self._formulas = source, formulas
        self.option: Source | None = None
        self._found: dict[str, tuple[str, list[Property]]] = {}
        """For each index that may leave its range, the message and the formulas that rule it out."""

    def gather(self) -> None:
        """Takes those of what has just been read."""
        self.add(self._formulas.hazards.taken())

    def add(self, hazards: Sequence[Hazard], action: str = "") -> None:
        """Those of an action have become conditions on a state. One that is certain is a mistake."""
        for node, trouble, condition, depth in hazards:
            if self.option:
                node, place, message = Node("", []), self.option.name, "an index is outside its range"
            else:
                place, message = self._source.place(node.start), trouble.format(self._formulas.quote(node))
            if condition is terms.TRUE:
                raise mistake(node, message)
            safe = p.atom(terms.not_(condition))
            formula = self._formulas.past.removed(p.always(safe) if depth or action else safe, node)
            message = f"{place}: {message}{f', in `{action}`' if action else ''}"
            self._found.setdefault(f"{node.start} {node.end} {action}", (message, []))[1].append(formula)

    def named(self) -> dict[str, RangeCheck]:
        checks = {}
        for i, (key, (message, parts)) in enumerate(self._found.items(), 1):
            lasting = [each.args[1] for each in parts if p.is_always(each)]
            others = [each for each in parts if not p.is_always(each)]
            formula = p.both(*others, *([p.always(p.both(*lasting))] if lasting else []))
            checks[f"range check {i}"] = RangeCheck(key, formula, message)
        return checks
