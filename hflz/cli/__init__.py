"""The command line, and how it ends. The rest is imported only once Ctrl-C is handled."""

import gc
import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, TextIO

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def main(words: Sequence[str], out: "TextIO", err: "TextIO") -> int:
    try:
        status = _dispatch(words, out, err)
        out.flush()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_CLOSED_PIPE
    except Exception as error:
        from hflz.race.failures import describe
        from hflz_chc.support.source import InputError

        # Python's own status for a failure here would be 1, which means `unsafe`.
        with suppress(OSError):
            print(error if isinstance(error, InputError) else f"hflz: error: {describe(error)}", file=err, flush=True)
        return EXIT_BAD_INPUT
    return status


def _dispatch(words: Sequence[str], out: "TextIO", err: "TextIO") -> int:
    started = time.monotonic()
    if list(words[:1]) == ["bench"]:
        from hflz.bench.command import bench

        gc.enable()
        return bench(words[1:], out, err)
    from hflz.cli.arguments import parse_arguments
    from hflz.cli.commands import execute
    from hflz.cli.z3_words import translated

    z3 = translated(words)
    arguments = parse_arguments(z3.words)
    arguments.started, arguments.hard_timeout = started, z3.seconds
    return execute(arguments, out, err)


def run() -> "NoReturn":
    gc.disable()  # Terms have no cycles, and only the bench runs for long.
    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)
        _open_streams()
        try:
            status = main(sys.argv[1:], sys.stdout, sys.stderr)
        except SystemExit as end:  # argparse has printed the help, or an error.
            status = end.code if isinstance(end.code, int) else EXIT_BAD_INPUT
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    except OSError as error:
        status = EXIT_CLOSED_PIPE if isinstance(error, BrokenPipeError) else EXIT_BAD_INPUT
    os._exit(status)  # Taking large formulas apart on the way out would only delay the caller.


def _interrupt(*_: object) -> None:
    """A second Ctrl-C must not cut short the tidying up after the first."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _open_streams() -> None:
    """A closed stream becomes /dev/null. The others get a buffer, without which Python overlooks a short write."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
