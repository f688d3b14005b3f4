"""The exporter is built once, with the compiler of the PATH, and a machine without one still reads programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hflz
from hflz_chc.support.source import InputError
from hflz_ocaml.ir.platforms import VERSIONS
from hflz_ocaml.readers.compiler.building import version_parts
from hflz_ocaml.readers.compiler.toolchain import Unavailable, toolchain
from ocaml.oracles import needs_ocaml
from ocaml.support import load

_FUNCTOR = (
    "module F (X : sig val n : int end) = struct let f x = assert (x <> X.n) end\nmodule M = F (struct let n = 3 end)"
)

# It stands for a compiler: it notes each call, and its "exporter" prints an empty tree.
_FAKE = """#!/bin/sh
if [ "$1" = -version ]; then echo {version}; exit; fi
echo "$0" >> "{log}"
{build}
"""
_BUILDS = "printf '#!/bin/sh\\necho {}\\n' > exporter; /bin/chmod +x exporter"


@pytest.fixture
def fake(tmp_path, monkeypatch):
    """Puts a compiler alone on the PATH, with an empty cache. Returns a reader of the calls that it has had."""

    def install(version="5.3.0", build=_BUILDS, programs=("ocamlc", "ocamlopt")):
        (folder := tmp_path / "bin").mkdir(exist_ok=True)
        (log := tmp_path / "log").touch()
        for name in programs:
            (folder / name).write_text(_FAKE.format(version=version, log=log, build=build))
            (folder / name).chmod(0o755)
        for name, value in {"PATH": folder, "XDG_CACHE_HOME": tmp_path / "cache", "TMPDIR": tmp_path}.items():
            monkeypatch.setenv(name, str(value))
        return lambda: [Path(line).name for line in log.read_text().splitlines()]

    return install


def test_concurrent_runs_build_once(fake):
    calls = fake(build=f"/bin/sleep 0.3; {_BUILDS}")
    script = "from hflz_ocaml.readers.compiler.toolchain import toolchain; print(toolchain().exporter)"
    runs = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {run.communicate()[0].strip() for run in runs} == {toolchain().exporter}
    assert calls() == ["ocamlopt"]


def test_a_killed_build_leaves_nothing_in_use(fake, tmp_path):
    calls = fake(build=f'{_BUILDS}; if [ ! -e "{tmp_path}/once" ]; then : > "{tmp_path}/once"; kill -9 $PPID; fi')
    script = "from hflz_ocaml.readers.compiler.toolchain import toolchain; toolchain()"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert sorted(os.listdir(Path(toolchain().exporter).parent)) == ["exporter", "lock"]
    assert calls() == ["ocamlopt", "ocamlopt"]


def test_another_compiler_gets_another_exporter(fake):
    fake()
    first = toolchain().exporter
    fake(version="4.14.10")
    assert toolchain().exporter != first


def test_bytecode_serves_without_a_native_compiler(fake):
    calls = fake(programs=["ocamlc"])
    assert os.access(toolchain().exporter, os.X_OK) and calls() == ["ocamlc"]


def test_a_cache_that_cannot_be_written(fake, tmp_path):
    calls = fake()
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert toolchain().exporter == toolchain().exporter
    assert toolchain().exporter.startswith(f"{tmp_path}/hflz-") and len(calls()) == 1


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"version": "4.11.2"}, "is OCaml 4.11, and hflz supports"),
        ({"build": "echo Unbound module Typedtree >&2; exit 2"}, "needs compiler-libs: Unbound module Typedtree"),
        ({"programs": []}, "there is no `ocamlc` on the PATH"),
    ],
)
def test_without_a_working_compiler_the_embedded_reader_serves(fake, file, settings, reason):
    calls = fake(**settings)
    with pytest.raises(Unavailable, match=reason):
        toolchain()
    tried = calls()
    assert hflz.verify(file("let main n = assert (n <> 2)", "p.ml")).verdict == "unsafe"
    assert calls() == tried
    with pytest.raises(InputError, match=f"a functor is not supported .* needs the OCaml compiler.*{reason}.*opam"):
        hflz.verify(file(_FUNCTOR, "p.ml"))
    with pytest.raises(InputError, match=reason):
        hflz.verify(file("let x = 1", "p.ml"), reader="compiler")


def test_each_version_has_its_parts():
    assert all(part.is_file() for version in VERSIONS for part in version_parts(version))
    assert [part.name for part in version_parts(501)][:3] == ["414-since.ml", "501-since.ml", "502-before.ml"]


@needs_ocaml
def test_the_compiler_is_the_default(file):
    path = file(_FUNCTOR, "p.ml")
    assert "call: M.f 3" in hflz.verify(path).report
    with pytest.raises(InputError, match="leave out `--reader embedded`"):
        hflz.verify(path, reader="embedded")
    with pytest.raises(InputError, match="there is no reader 'other'"):
        hflz.verify(path, reader="other")


@needs_ocaml
def test_a_certificate_does_not_depend_on_the_reader(examples, hflz_command, tmp_path):
    program, stored = examples / "search.ml", tmp_path / "c.json"
    hflz_command("verify", program, "--reader", "compiler", "--certificate", stored)
    assert "reader" not in stored.read_text()
    assert hflz_command("check", program, stored, "--reader", "embedded").stdout.startswith("accepted")
    assert hflz.check(program, stored, reader="compiler").verdict == "accepted"


@needs_ocaml
def test_nothing_in_the_working_directory_counts(tmp_path, monkeypatch):
    (tmp_path / "list.ml").write_text("let length _ = true")
    subprocess.run([shutil.which("ocamlc"), "-c", "list.ml"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OCAMLPARAM", f"_,ppx=touch {tmp_path}/ran")
    assert load("let n = List.length [ 1 ] + 1", reader="compiler").views()
    assert not (tmp_path / "ran").exists()
