"""Runs Coq on many exported files at once, since loading its libraries costs more than most proofs."""

import subprocess

import pytest

needs_coq = pytest.mark.needs("coqc")


def compiled(folder, texts):
    """What `coqc` makes of the files, each as a module. It prints what their theorems assume, all at once."""
    start = texts[0].partition("\n")[0]
    modules = [f"Module M{i}.{text.removeprefix(start)}\nEnd M{i}.\n" for i, text in enumerate(texts)]
    theorems = ", ".join(f"M{i}.verdict" for i in range(len(texts)))
    ending = f"Definition everything := ({theorems}).\nPrint Assumptions everything.\n"
    (folder / "all.v").write_text("\n".join([start, *modules, ending]))
    return subprocess.run(["coqc", "-noglob", "all.v"], cwd=folder, capture_output=True, text=True, check=False)


def assert_closed(folder, texts):
    done = compiled(folder, texts)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "Closed under the global context\n"
