"""Print progress and warnings while a race runs.

Standard error shows a log with `-v`, one live line on a terminal, and nothing in a pipe. The replies of a dialogue go
to standard output as they come.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from hflz.race.caller import Observer
from hflz.support.messages import Decided, Log, Message, Printed, Progress, State, Update

_CLEAR = "\r\x1b[K"
_QUIET_SECONDS = 0.5
_BAR = 24


@contextmanager
def progress(err: TextIO, verbose: bool, is_live: bool = True) -> Iterator[Observer | None]:
    states: dict[str, str] = {}

    def log(seconds: float, message: Message | None) -> None:
        match message:
            case State(state, name):
                text = f"{name}: {state}"
            case Log(text):
                pass
            case Update(fields=fields) if fields.get("strategy"):
                text = f"{fields['strategy']}: {fields.get('verdict', 'wrote a file')}"
            case _:
                return
        print(f"{seconds:7.2f} s  {text}", file=err, flush=True)

    def live(seconds: float, message: Message | None) -> None:
        match message:
            case State(state, name):
                states[name] = state
            case Progress(done, total, title):
                states.clear()
                states[f"[{'#' * (_BAR * done // total):.<{_BAR}}] {done}/{total}  {title}"] = "running"
            case Decided(prefix):
                states.update({name: "stopped" for name in states if name.startswith(prefix)})
        if isinstance(message, Printed):
            print(_CLEAR, end="", file=err, flush=True)
        elif seconds > _QUIET_SECONDS:
            active = [name for name, state in states.items() if state in ("running", "checking")]
            line = f"{seconds:.1f} s  {', '.join(active) or 'reading'}"
            print(_CLEAR + line[: (os.get_terminal_size(err.fileno()).columns or 80) - 1], end="", file=err, flush=True)

    if verbose or not is_live or not err.isatty():
        yield log if verbose else None
        return
    try:
        yield live
    finally:
        print(_CLEAR, end="", file=err, flush=True)


def replies(observe: Observer | None, out: TextIO, err: TextIO) -> Observer:
    def show(seconds: float, message: Message | None) -> None:
        if observe is not None:
            observe(seconds, message)
        if isinstance(message, Printed):
            print(*message.lines, sep="\n", file=err if message.is_warning else out, flush=True)

    return show
