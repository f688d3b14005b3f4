"""Runs the examples of the manual, each page in a folder that has nothing but `examples/`.

An example is a `$ hflz ...` line above its output, a `hflz ...  # VERDICT` line, or a block of Python that starts with
an import. `$ cat NAME` above a text makes that file, and a block tagged `model` is the `.model` file named after it.
"""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pytest

from hflz.cli.arguments import parse_arguments

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for pattern in ("*.md", "docs/*/*.md", "paper-notes/*.md", "benchmarks/*.md")
    for path in sorted(ROOT.glob(pattern))
}
HFLZ = shutil.which("hflz", path=Path(sys.executable).parent) or shutil.which("hflz")
STATUS = dict.fromkeys(["unsafe", "findings", "nonterminating", "fails", "rejected"], 1) | {"unknown": 3}

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_PROMPT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_COMMENTED = re.compile(
    r"^(hflz .*?) +# ((?:un)?sa(?:fe|t)|(?:in)?valid|findings|terminating|holds|found|accepted)\b", re.M
)


class Example(NamedTuple):
    """`first` is the first line that it prints, and `files` are what the page has shown by then."""

    words: list[str]
    first: str
    files: dict[str, str]


def examples_of(page: str) -> Iterator[Example]:
    files: dict[str, str] = {}
    model = ""
    for tag, block in _BLOCK.findall(page):
        model = block if tag == "model" else model
        if tag == "python" and block.startswith(("import ", "from ")):
            yield Example([sys.executable, "-c", block + "print('done')"], "done", dict(files))
        for line, output in [*_PROMPT.findall(block), *_COMMENTED.findall(block)]:
            program, *words = shlex.split(line, comments=True)
            if program == "cat":
                files[words[0]] = output
            elif program == "hflz":
                files |= {word: model for word in words if re.fullmatch(r"[\w-]+\.model", word) and word not in files}
                yield Example([HFLZ, *words], output.partition("\n")[0], dict(files))


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if any(examples_of(page))])
def test_the_examples_of_a_page(name, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for words, first, files in examples_of(PAGES[name]):
        for file, text in files.items():
            (tmp_path / file).write_text(text, "utf-8")
        run = subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        status = 0 if words[1] == "export" else STATUS.get(first, 0)
        assert (run.stdout.partition("\n")[0], run.returncode) == (first, status), (words, run.stderr)


def test_no_command_of_the_readme_is_passed_over():
    shown = re.findall(r"^hflz .*examples/", PAGES["README.md"], re.MULTILINE)
    assert len(shown) == sum(example.words[0] == HFLZ for example in examples_of(PAGES["README.md"])) > 0


def anchors(page: str) -> set[str]:
    headings = re.findall(r"^#+ (.*)", _BLOCK.sub("", page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", _BLOCK.sub("", PAGES[name])):
        target = (ROOT / name).parent / path if path else ROOT / name
        assert target.exists()
        assert not anchor or anchor in anchors(target.read_text("utf-8")), (path, anchor)


def test_the_readme_leads_to_every_page():
    assert [name for name in PAGES if name.startswith("docs/") and f"]({name})" not in PAGES["README.md"]] == []


def test_every_option_of_audit_is_in_the_manual(capsys):
    with pytest.raises(SystemExit):
        parse_arguments(["audit", "--help"])
    options = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert "--baseline" in options
    assert (
        options - set(re.findall(r"--[\w-]+", PAGES["docs/manual/commands.md"] + PAGES["docs/manual/audit.md"]))
        == set()
    )


@pytest.mark.parametrize("command", ["verify", "solve", "example", "check", "info", "convert", "export"])
def test_every_option_in_the_help_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        parse_arguments([command, "--help"])
    options = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert "--format" in options
    assert (
        options - set(re.findall(r"--[\w-]+", PAGES["docs/manual/commands.md"] + PAGES["docs/manual/systems.md"]))
        == set()
    )
