"""The interpreter of an audit. An exception that a handler raises again keeps the place at which it first arose."""

from hflz_ocaml.audit.verdicts.sites import reraises
from hflz_ocaml.audit.witnesses.checker.interface import Interface
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Expression
from hflz_ocaml.ir.places import Places
from hflz_ocaml.running.units import UnitInterpreter, give_up
from hflz_ocaml.running.values import Code, Frame, Raised, Value


class LibraryMachine(UnitInterpreter):
    def __init__(self, interface: Interface, places: Places) -> None:
        # The slots of the frame that hold the place of a caught exception.
        self._watched: dict[Expression, int] = {}
        self._reraising: dict[Expression, int] = {}
        super().__init__(interface.reading, places, interface.units_of_functors)

    def _match(self, match: core.Match, tail: bool) -> Code:
        if match.handlers and (nodes := reraises(match)):
            self._watched[match.subject] = slot = self._slot(core.temporary(match.at))
            self._reraising.update(dict.fromkeys(nodes, slot))
        return super()._match(match, tail)

    def _compile(self, expression: Expression, tail: bool = False, name: Binder | None = None) -> Code:
        if isinstance(expression, core.Construct) and expression.constructor.is_supplied:
            return give_up
        if not self._reraising:
            return super()._compile(expression, tail, name)
        watching, origin = self._watched.pop(expression, None), self._reraising.get(expression)
        if origin is not None and isinstance(expression, core.Primitive):
            code = _raising(self._compile(expression.args[0]), origin)
        else:
            code = super()._compile(expression, tail, name)
        return code if watching is None else _noting(code, watching)


def _raising(exception: Code, slot: int) -> Code:
    def again(frame: Frame) -> Value:
        raise Raised(frame[slot], exception(frame))

    return again


def _noting(subject: Code, slot: int) -> Code:
    def watch(frame: Frame) -> Value:
        try:
            return subject(frame)
        except Raised as raised:
            frame[slot] = raised.at
            raise

    return watch
