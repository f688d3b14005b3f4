"""What standard error shows while a race runs: a log with `-v`, one live line on a terminal, nothing in a pipe."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from hflz.race.caller import Observer
from hflz.race.processes import Message

_CLEAR = "\r\x1b[K"
_QUIET_SECONDS = 0.5


@contextmanager
def progress(err: TextIO, verbose: bool) -> Iterator[Observer | None]:
    states: dict[str, str] = {}

    def log(seconds: float, message: Message) -> None:
        if "state" in message:
            print(f"{seconds:7.2f} s  {message['strategy']}: {message['state']}", file=err, flush=True)
        elif winner := message.get("result", {}).get("strategy"):
            print(f"{seconds:7.2f} s  {winner}: {message['result']['verdict']}", file=err, flush=True)

    def live(seconds: float, message: Message) -> None:
        if "state" in message:
            states[message["strategy"]] = message["state"]
        if "decided" in message:
            states.update({name: "stopped" for name in states if name.startswith(message["decided"])})
        if seconds > _QUIET_SECONDS:
            active = [name for name, state in states.items() if state in ("running", "checking")]
            line = f"{seconds:.1f} s  {', '.join(active) or 'reading'}"
            print(_CLEAR + line[: (os.get_terminal_size(err.fileno()).columns or 80) - 1], end="", file=err, flush=True)

    if verbose or not err.isatty():
        yield log if verbose else None
        return
    try:
        yield live
    finally:
        print(_CLEAR, end="", file=err, flush=True)
