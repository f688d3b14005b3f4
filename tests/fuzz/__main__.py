"""Fuzz the readers with atheris: `python -m tests.fuzz [READER ...]`. docs/internals/fuzzing.md says more."""

import argparse
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path
from random import Random

import atheris

_PACKAGES = ["hflz", "hflz_chc", "hflz_ocaml", "hflz_horn", "hflz_systems"]
_SECONDS_FOR_ONE_INPUT = 5


class Hang(BaseException):
    """No handler for ordinary errors may swallow it."""


def _interrupt(*_):
    raise Hang


def fault(reader, data):
    """A name for what goes wrong on this input, and its traceback; or two empty strings."""
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_FOR_ONE_INPUT)
    try:
        reader.accepts(data)
    except Hang:
        return "hang", traceback.format_exc(-30)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__, -1)[0]
        return f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}", traceback.format_exc(-30)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "", ""


def fuzz(name, seconds, folder):
    """Does not return. It goes on after a fault, and saves one input for each place that fails."""
    from .mutations import shrink
    from .readers import READERS, encoded

    reader, seen = READERS[name], {""}
    texts = [*reader.seeds(), *reader.more_seeds()]
    mutator, corpus = reader.mutator(texts), folder / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (corpus / f"seed-{number}").write_bytes(encoded(text))

    def decoded(data):
        return data.decode("utf-8", "surrogateescape")

    def test(data):
        if (found := fault(reader, data)[0]) in seen:
            return
        seen.add(found)
        (path := folder / f"fault-{name}-{found}").write_bytes(data)
        if found != "hang":
            path.write_bytes(encoded(shrink(decoded(data), lambda text: fault(reader, encoded(text))[0] == found)))

    def mutate(data, size, seed):
        random = Random(seed)
        if random.random() < 0.15:
            return atheris.Mutate(data, size)
        return encoded(mutator.mutate(decoded(data), random))[:size]

    flags = f"-max_total_time={seconds} -max_len=8000 -timeout=30 -verbosity=0 -print_final_stats=1".split()
    signal.signal(signal.SIGVTALRM, _interrupt)
    atheris.Setup([name, str(corpus), *flags, f"-artifact_prefix={folder}/fault-{name}-"], test, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description="Exits with 1 if a fault was saved.")
    parser.add_argument("readers", nargs="*", metavar="READER", help="default: all")
    parser.add_argument("--seconds", type=int, default=45, help="for each reader (default: 45)")
    parser.add_argument("--folder", type=Path, default=Path("fuzzing"), help="for the corpus and the faults")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="print the traceback that this input gives")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        # Front ends import their parts on first use, so the hook has to stay.
        with atheris.instrument_imports(include=_PACKAGES):
            fuzz(arguments.readers[0], arguments.seconds, arguments.folder)
    from .readers import READERS

    if unknown := [name for name in arguments.readers if name not in READERS]:
        parser.error(f"there is no reader '{unknown[0]}'; choose from {', '.join(READERS)}")
    if arguments.replay:
        if len(arguments.readers) != 1:
            parser.error("--replay takes one reader")
        signal.signal(signal.SIGVTALRM, _interrupt)
        return fault(READERS[arguments.readers[0]], arguments.replay.read_bytes())[1] or 0
    failed = False
    for name in arguments.readers or READERS:
        # libFuzzer ends the process that it runs in.
        words = ["--child", name, "--seconds", str(arguments.seconds), "--folder", os.fspath(arguments.folder)]
        child = subprocess.run([sys.executable, "-m", __package__, *words], stderr=subprocess.PIPE, check=False)
        log = child.stderr.decode(errors="replace")
        count = log.partition("number_of_executed_units:")[2].split()[:1]
        faults = sorted(map(str, arguments.folder.glob(f"fault-{name}-*")))
        print(f"{name}: {count[0]} inputs" if count and not child.returncode else log[-3000:], *faults, sep="\n  ")
        failed |= bool(faults or child.returncode)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
