"""The call of the entry point in a run, as OCaml text."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from hflz_ocaml.ir.predefined import CONS, NIL
from hflz_ocaml.lowering.callers import Block, Callback, Data, Maker, Plan, Produced, Standard, Unknown
from hflz_ocaml.reports.traces import spelled
from hflz_ocaml.running import routes
from hflz_ocaml.running.choices import Builder
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.values import ARRAY, TUPLE, Value

_Text = Callable[[], str]
"""Text is made last, when it is known which mutable parts are shared. It needs no parentheses."""


def call_of(runner: Runner, run: Run, head: str) -> str:
    """The entry point goes by the name `head`."""
    assert run.entry is not None
    entry, replay = runner.program.entries[run.entry], _Replay(runner, run)
    labels = [label for label, _ in entry.params]
    if plans := runner.program.interface.plans.get(entry):
        texts = replay.in_turn(plans)
        replay.finish()
        shared = replay.printer.share(replay.values, "w" if head.startswith("v") else "v")
        args = _labelled(labels, texts)
        return shared + replay.definitions() + " ".join([head, *args])
    values = [replay.builder.build(type) for _, type in entry.params]
    shared = replay.printer.share(values, "w" if head.startswith("v") else "v")
    return shared + " ".join([head, *[spelled(*each, replay.printer) for each in zip(labels, values, strict=True)]])


def _labelled(labels: Sequence[str], texts: Sequence[_Text]) -> list[str]:
    return [f"{label}:{text()}" if label else text() for label, text in zip(labels, texts, strict=True)]


class _Replay:
    """Follows the plans with the choices of a run. The call of a callback may come between any two of those."""

    def __init__(self, runner: Runner, run: Run) -> None:
        self._choices = deque(run.chosen_by_caller())
        self._callbacks = {each.marker: each for each in runner.program.interface.callbacks}
        self._results: dict[Callback, list[_Text]] = {}
        self._named: dict[Callback, str] = {}
        self.builder = Builder(lambda choice, bound: self._next(), runner.program.routes, routes.text)
        self.printer, self.values = Printer(), list[Value]()

    def finish(self) -> None:
        while self._choices and (callback := self._callbacks.get(self._choices[0][0])):
            self._choices.popleft()
            results = self._results.setdefault(callback, [])
            results.append(str)  # Its turn comes before those of the calls that are made on the way.
            turn = len(results) - 1
            results[turn] = self._text(callback.result)

    def _next(self) -> int:
        self.finish()
        return self._choices.popleft()[1] if self._choices else 0

    def in_turn(self, plans: Sequence[Plan]) -> list[_Text]:
        """From right to left, as they are evaluated."""
        return [self._text(plan) for plan in reversed(plans)][::-1]

    def _text(self, plan: Plan) -> _Text:
        match plan:
            case Data(type):
                self.values.append(value := self.builder.build(type))
                return partial(self.printer.show, value, as_argument=True)
            case Unknown():
                return lambda: "(assert false)"
            case Standard(name):
                return lambda: name
            case Block():
                return partial(self._block, plan, self.in_turn(plan.items))
            case Callback():
                return partial(self._function, plan)
            case Maker():
                return self._text(plan.ways[self._next()])
        return self._produced(plan)

    def _block(self, plan: Block, items: Sequence[_Text]) -> str:
        texts = [item() for item in items]
        if plan.constructor is CONS:
            return f"({texts[0]} :: {texts[1]})"
        head = ARRAY if plan.is_array else plan.constructor or TUPLE
        return "[]" if head is NIL else self.printer.show((head, *texts), as_argument=True)

    def _produced(self, plan: Produced) -> _Text:
        kept = None if plan.kept is None else self._text(plan.args[plan.kept])
        args = self.in_turn([arg for i, arg in enumerate(plan.args) if i != plan.kept])
        if plan.kept is not None:
            args.insert(plan.kept, lambda: "x'")

        def text() -> str:
            call = f"({' '.join([plan.name, *_labelled(plan.labels, args)])})" if args else plan.name
            if kept:
                return f"(let x' = {kept()} in (try ignore {call} with _ -> ()); x')"
            return routes.written(call, plan.part)

        return text

    def _function(self, callback: Callback) -> str:
        """One whose results differ is defined before the call, so that all its copies take them in turn."""
        if callback not in self._named:
            results = self._results.get(callback, [])
            if not results:
                return f"(fun {_parameters(callback)} -> assert false)"
            if isinstance(callback.result, Data) and len({result() for result in results}) == 1:
                return f"(fun {_parameters(callback)} -> {results[0]()})"
            self._named[callback] = f"f{len(self._named) + 1}'"
        return self._named[callback]

    def definitions(self) -> str:
        """Of the callbacks that the texts so far, and these definitions, refer to by name."""
        bindings: list[str] = []
        while len(bindings) < len(self._named):
            callback, name = list(self._named.items())[len(bindings)]
            results = "; ".join([f"(fun () -> {result()})" for result in self._results[callback]])
            body = f"match !{name}s with r :: rest -> {name}s := rest; r () | [] -> assert false"
            bindings.append(f"{name}s = {{contents = [{results}]}} and {name} {_parameters(callback)} = {body}")
        return f"let rec {' and '.join(bindings)} in " if bindings else ""


def _parameters(callback: Callback) -> str:
    return " ".join([f"{label}:_" if label else "_" for label in callback.labels])
