"""The command line."""

import os
import sys
import time
from collections.abc import Sequence
from typing import NoReturn, TextIO

from hflz.cli.arguments import parse_arguments
from hflz.cli.commands import COMMANDS, own_command
from hflz_chc.source import InputError

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def main(words: Sequence[str], out: TextIO, err: TextIO) -> int:
    started = time.monotonic()
    try:
        if list(words[:1]) == ["bench"]:
            from hflz.bench.command import bench

            status = bench(words[1:], out, err)
        else:
            arguments = parse_arguments(words)
            arguments.started = started
            status = COMMANDS.get(arguments.command, own_command)(arguments, out, err)
        out.flush()
    except InputError as error:
        print(error, file=err)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_CLOSED_PIPE
    except OSError as error:
        print(f"hflz: error: {error.strerror}", file=err)
        return EXIT_BAD_INPUT
    except Exception as error:
        from hflz.race.failures import describe

        print(f"hflz: error: {describe(error)}", file=err)
        return EXIT_BAD_INPUT
    return status


def run() -> NoReturn:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    status = main(sys.argv[1:], sys.stdout, sys.stderr)
    sys.stderr.flush()
    os._exit(status)  # Taking large formulas apart on the way out would only delay the caller.
