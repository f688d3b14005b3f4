"""Find the OCaml compiler of the PATH, and the exporter that was built with it. A hit starts no process."""

import os
import zlib
from typing import NamedTuple

SOURCES = os.path.join(os.path.dirname(__file__), "exporter")
_SETTINGS = ("OCAMLLIB", "CAMLLIB")


class Unavailable(Exception):
    """The message says why there is no compiler to read with."""


class Toolchain(NamedTuple):
    """The paths of `ocamlc` and of the exporter."""

    compiler: str
    exporter: str


def toolchain(insists: bool = True) -> Toolchain:
    """Unless it `insists`, a build that failed a short while ago is not tried again."""
    compiler = _on_path("ocamlc")
    key = _key(compiler)
    for cache in caches():
        if os.access(exporter := os.path.join(cache, key, "exporter"), os.X_OK) and is_private(cache):
            return Toolchain(compiler, exporter)
    from hflz_ocaml.readers.compiler.building import built

    return Toolchain(compiler, built(compiler, key, insists))


def caches() -> list[str]:
    """The user's cache folder, and a temporary one for where that cannot be written."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    home = home if os.path.isabs(home) else os.path.expanduser("~/.cache")
    temporary = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"hflz-{os.getuid()}")
    return [*([os.path.join(home, "hflz")] if os.path.isabs(home) else []), os.path.abspath(temporary)]


def is_private(cache: str) -> bool:
    """Whether no other user can have put a program there."""
    status = os.lstat(cache)
    return status.st_uid == os.getuid() and not os.stat(cache).st_mode & 0o022


def _on_path(program: str) -> str:
    """A relative folder of the PATH is ignored: it may be that of the files to be verified."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(path := os.path.join(folder, program)) and os.access(path, os.X_OK):
            return path
    raise Unavailable(f"there is no `{program}` on the PATH")


def _key(compiler: str) -> str:
    """It changes with the compiler, its library and the exporter's source."""
    status = os.stat(compiler)
    identity = os.path.realpath(compiler), status.st_size, status.st_mtime_ns, *map(os.environ.get, _SETTINGS)
    source = 0
    for folder in SOURCES, os.path.join(SOURCES, "versions"):
        for name in sorted(each for each in os.listdir(folder) if each.endswith(".ml")):
            with open(os.path.join(folder, name), "rb") as file:
                source = zlib.crc32(file.read(), source)
    return f"exporter-{zlib.crc32(ascii(identity).encode()):08x}{source:08x}"
