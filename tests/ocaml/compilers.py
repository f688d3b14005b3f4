"""Run a program under each real OCaml at hand, as a script of the toplevel or as native code.

One OCaml is that of the PATH. The other is installed under the prefix that `HFLZ_OCAML5` names.
"""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

_QUIET = ["-w", "-a", "-alert", "-all"]


class Ending(NamedTuple):
    """A program that OCaml rejects has the status 2, as has an uncaught exception."""

    status: int
    output: str
    errors: str


class OCaml(NamedTuple):
    prefix: str | None = None
    native: bool = False

    def __str__(self) -> str:
        return f"{'path' if self.prefix is None else 'ocaml5'}-{'native' if self.native else 'toplevel'}"

    @property
    def environment(self) -> dict[str, str]:
        if self.prefix is None:
            return dict(os.environ)
        path = f"{self.prefix}/bin{os.pathsep}{os.environ['PATH']}"
        return {**os.environ, "PATH": path, "OCAMLLIB": f"{self.prefix}/lib/ocaml"}

    def put_on_path(self, monkeypatch: pytest.MonkeyPatch) -> None:
        """Make it the compiler that hflz reads with."""
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    @property
    def installed(self) -> bool:
        folder = None if self.prefix is None else f"{self.prefix}/bin"
        return self.prefix != "" and bool(shutil.which("ocamlopt" if self.native else "ocaml", path=folder))

    @property
    def needed(self) -> pytest.MarkDecorator:
        """Skips a test where it is not installed."""
        if self.prefix is None:
            return pytest.mark.needs("ocamlopt" if self.native else "ocaml")
        return pytest.mark.skipif(not self.installed, reason="needs OCaml 5.3, under the prefix that HFLZ_OCAML5 names")

    @property
    def version(self) -> int:
        """Such as 413 or 503."""
        return _version(self._replace(native=False))

    def command(self, *words: str, input: str = "", folder: str | None = None) -> Ending:
        done = subprocess.run(
            words, input=input.encode(), capture_output=True, cwd=folder, env=self.environment, timeout=300
        )
        return Ending(done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1"))

    def run(self, text: str | bytes, input: str = "") -> Ending:
        """Runs `text` as the file `p.ml`."""
        with TemporaryDirectory() as folder:
            Path(folder, "p.ml").write_bytes(text.encode() if isinstance(text, str) else text)
            if not self.native:
                return self.command("ocaml", *_QUIET, "p.ml", input=input, folder=folder)
            # An empty interface allows weak types, as the toplevel does.
            Path(folder, "p.mli").touch()
            built = self.command("ocamlopt", *_QUIET, "p.mli", "p.ml", "-o", "p.exe", folder=folder)
            return built if built.status else self.command("./p.exe", input=input, folder=folder)

    def toplevel(self, phrases: str) -> str:
        """What the toplevel prints. It goes on after a phrase that it rejects."""
        return self.command("ocaml", "-noprompt", "-noinit", "-no-version", *_QUIET, input=phrases).output


@cache
def _version(ocaml: OCaml) -> int:
    major, minor, *_ = ocaml.command("ocaml", "-vnum").output.split(".")
    return 100 * int(major) + int(minor)


def _parametrize(chosen: list[OCaml]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("ocaml", [pytest.param(each, id=str(each), marks=each.needed) for each in chosen])


OCAML = OCaml()
OCAML5 = OCaml(os.environ.get("HFLZ_OCAML5", ""))
_ALL = [each._replace(native=native) for each in (OCAML, OCAML5) for native in (False, True)]

INSTALLED = [each for each in _ALL if each.installed]

each_ocaml = _parametrize(_ALL)
"""Gives a test the parameter `ocaml`: each version, as the toplevel and as native code."""

each_version = _parametrize([OCAML, OCAML5])
"""Likewise, but only as the toplevel."""

each_back_end = _parametrize([OCAML, OCAML5._replace(native=True)])
"""Likewise, but one version as the toplevel and the other as native code."""
