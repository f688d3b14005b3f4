"""Translate exceptions: each goes to the nearest handler for it, or else is a failure of the run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from hflz.logic.formulas import TRUE, Formula, app
from hflz.temporal.monitors import CRASHES
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.encoding.blocks import conditional, continuation
from hflz_ocaml.encoding.builder import variables
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import MISSED, Value, as_term, leaves
from hflz_ocaml.ir.types import Constructor, Type

Site = tuple[int, str]
"""A place where a run may fail: a byte offset, and what stands there."""


class Handler(NamedTuple):
    """`exit()` is a predicate on the exception's arguments and the state of the `written` regions."""

    exit: Callable[[], Formula]
    written: Sequence[Type]


class Failures:
    """A run that fails at a site that is not `forbidden` just ends. With `entries`, only those entry points count.

    In a program that `has_events`, a failure is its last event. So is a failed read, since a handler may have seen it.
    """

    def __init__(self, layout: Layout, forbidden: Callable[[Site], bool], entries: Sequence[int] | None) -> None:
        self.entries, self.has_events = entries, False
        self.sites: set[Site] = set()
        self.opaque: set[Site] = set()
        self.handlers: Mapping[Constructor, Handler] = {}
        self._layout, self._builder, self._forbidden = layout, layout.builder, forbidden

    @contextmanager
    def handled_by(self, handlers: Mapping[Constructor, Handler]) -> Iterator[None]:
        outer, self.handlers = self.handlers, handlers
        yield
        self.handlers = outer

    def require(
        self,
        condition: Term,
        site: Site,
        exception: Constructor | None = None,
        payload: Callable[[], Sequence[Value]] | None = None,
    ) -> None:
        """Raise the exception unless the condition holds. Without a `payload`, its arguments are guessed."""
        builder = self._builder
        is_failed_read = exception is not None and exception.original is not exception
        if is_failed_read and exception not in self.handlers and not self.has_events:
            builder.current.assume(condition)
            return
        if exception is None or exception not in self.handlers:
            self.sites.add(site)
            if condition is not terms.TRUE and self.has_events:
                crash = app(builder.event(CRASHES, ()), [TRUE])
                builder.current.steps.append(lambda rest: conditional(condition, rest, crash))
                builder.current.returns &= condition is not terms.FALSE
            elif condition is not terms.TRUE:
                self._demand(condition, self._missed() if self._forbidden(site) else terms.TRUE)
            return
        exit, written = self.handlers[exception]

        def throw() -> Value:
            values = payload() if payload else self._layout.any_values(self._layout.payload(exception))
            builder.current.leave(app(exit(), leaves((*values, builder.states(written)))))
            return ()

        builder.branch(condition, lambda: (), throw, lambda: ())

    def _missed(self) -> Term:
        return as_term(self._builder.current.store.get(MISSED, terms.FALSE))

    def _demand(self, condition: Term, excuse: Term) -> None:
        """With the `excuse`, a run that does not meet the condition just ends."""
        self._builder.current.require(terms.or_([excuse, condition]))
        if excuse is not terms.FALSE:
            self._builder.current.assume(condition)

    def forbid(self, site: Site, when: Term = terms.TRUE) -> None:
        """Anything may happen after this site, so the formula is false there whatever it asks."""
        self.sites.add(site)
        self.opaque.add(site)
        self._builder.guesses = True
        self._demand(terms.not_(when), self._missed())

    def passed(self, exception: Constructor, written: Sequence[Type], at: int) -> Formula:
        """The handler to give to a call that may change the `written` regions."""
        builder = self._builder
        payload = builder.unknown(self._layout.shapes(self._layout.payload(exception)), "e")
        states = builder.unknown_states(written)

        def reraise() -> Value:
            self.require(terms.FALSE, (at, f"{exception.name} from this call"), exception, lambda: [payload])
            return ()

        body = builder.block(reraise, store={**builder.current.store, **states}).close(TRUE)
        return continuation(variables((payload, *states.values())), body)
