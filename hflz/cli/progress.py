"""Print progress and warnings while a race runs.

Standard error shows a log with `-v`, one live line on a terminal, and nothing in a pipe. The replies of a dialogue go
to standard output as they come.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from hflz.race.caller import Observer
from hflz.race.processes import Message

_CLEAR = "\r\x1b[K"
_QUIET_SECONDS = 0.5
_BAR = 24


@contextmanager
def progress(err: TextIO, verbose: bool, is_live: bool = True) -> Iterator[Observer | None]:
    states: dict[str, str] = {}

    def log(seconds: float, message: Message) -> None:
        if "state" in message:
            print(f"{seconds:7.2f} s  {message['strategy']}: {message['state']}", file=err, flush=True)
        elif "log" in message:
            print(f"{seconds:7.2f} s  {message['log']}", file=err, flush=True)
        elif winner := message.get("result", {}).get("strategy"):
            print(
                f"{seconds:7.2f} s  {winner}: {message['result'].get('verdict', 'wrote a file')}", file=err, flush=True
            )

    def live(seconds: float, message: Message) -> None:
        if "state" in message:
            states[message["strategy"]] = message["state"]
        if "progress" in message:
            done, total, title = message["progress"]
            states.clear()
            states[f"[{'#' * (_BAR * done // total):.<{_BAR}}] {done}/{total}  {title}"] = "running"
        if "decided" in message:
            states.update({name: "stopped" for name in states if name.startswith(message["decided"])})
        if "reply" in message or "remark" in message:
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
    def show(seconds: float, message: Message) -> None:
        if observe is not None:
            observe(seconds, message)
        if "reply" in message:
            print(*message["reply"], sep="\n", file=out, flush=True)
        if "remark" in message:
            print(message["remark"], file=err, flush=True)

    return show
