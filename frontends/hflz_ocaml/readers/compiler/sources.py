"""Type several source files without a build, by the compiler's own commands. These run nothing of the program."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hflz.support.inputs import read
from hflz_chc.support.source import InputError
from hflz_ocaml.readers.compiler.building import run
from hflz_ocaml.readers.compiler.exported import message_of
from hflz_ocaml.readers.compiler.finding import WITH_THE_COMPILER
from hflz_ocaml.readers.compiler.toolchain import Toolchain

_TYPING = ("-c", "-bin-annot", "-stop-after", "typing", "-w", "-a", "-alert", "-all")
_PLAIN_ERRORS = ("-color", "never", "-error-style", "short")


def needed(toolchain: Toolchain, path: str) -> list[str]:
    """The names of the modules that a file may mention."""
    with TemporaryDirectory() as folder:
        name = _copied(path, folder)
        return (
            _output([toolchain.compiler, "-depend", "-modules", name], folder, {name: path}).rpartition(":")[2].split()
        )


def compile_sources(toolchain: Toolchain, paths: Sequence[str], folder: str) -> list[str]:
    """Type the `.ml` and `.mli` files in `folder`. Returns the `.cmt` files in the order of linking.

    The places in those have the `paths` as they are given.
    """
    originals = {_copied(path, folder): path for path in paths}
    ordered = _output([toolchain.compiler, "-depend", "-sort", *originals], folder, originals)
    files = sorted(originals, key=lambda name: f" {ordered.strip()} ".find(f" {name} "))
    flags = [word for each in WITH_THE_COMPILER[1:] for word in ("-I", f"+{each}")]
    _output([toolchain.compiler, *_TYPING, *_PLAIN_ERRORS, *flags, *files], folder, originals)
    return [os.path.join(folder, f"{name[2:-3]}.cmt") for name in files if name.endswith(".ml")]


def _copied(path: str, folder: str) -> str:
    """The name of the copy, in which a line directive names the original."""
    name = f"./{os.path.basename(path)}"
    directive = '# 1 "{}"\n'.format(re.sub(r'["\r\n]', "?", path)).encode("utf-8", "surrogateescape")
    Path(folder, name).write_bytes(directive + re.sub(rb"\A#!.*", b"", _as_saved(path)))
    return name


def _as_saved(path: str) -> bytes:
    """With its own line ends, which count in a string, unless they are of a kind that OCaml cannot read."""
    source = read(path)
    is_readable = source.saved and not re.search("\r(?!\n)", source.saved)
    return (source.saved if is_readable else source.text).encode("utf-8", "surrogateescape")


def _output(words: Sequence[str], folder: str, originals: dict[str, str]) -> str:
    done = run(words, folder)
    if not done.returncode:
        return done.stdout
    first = next(iter(originals.values()))
    found = re.search(r'File "(.*?)", lines? (\d+)(?:-\d+)?(?:, characters (\d+))?', done.stderr)
    if not found:
        raise InputError(message_of(done.stderr), first)
    file = originals.get(found[1], found[1])
    lines = read(file).text.split("\n") if os.path.isfile(file) else []
    text = "".join(lines[int(found[2]) - 1 : int(found[2])])
    column = len(text.encode("utf-8", "surrogateescape")[: int(found[3] or 0)].decode("utf-8", "surrogateescape"))
    raise InputError(message_of(done.stderr), file, int(found[2]), column + 1, text)
