"""Runs the examples of the manual, each page in a folder that has nothing but `examples/`.

An example is a `$ hflz ...` line above its output, a `hflz ...  # VERDICT` line, or a block of Python that starts with
an import. `$ cat NAME` above a text makes that file, and a block tagged `model` is the `.model` file named after it.
`$ dune ...` is run too. The first line of the output must be as shown, and so must each finding of an audit.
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
_ERROR = re.compile(r"^\S+:\d+:\d+: error: .*", re.MULTILINE)
_COMMENTED = re.compile(
    r"^(hflz .*?) +# ((?:un)?sa(?:fe|t)|(?:in)?valid|findings|terminating|holds|found|accepted)\b", re.M
)


class Example(NamedTuple):
    """`output` is what the page shows of its output, and `files` are what the page has shown by then."""

    words: list[str]
    output: str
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
                yield Example([HFLZ, *words], output, dict(files))
            elif program == "dune":
                yield Example([program, *words], output, dict(files))


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if any(examples_of(page))])
def test_the_examples_of_a_page(name, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    written: dict[str, str] = {}
    for words, output, files in examples_of(PAGES[name]):
        if words[0] == "dune" and not (shutil.which("dune") and shutil.which("ocamlc")):
            pytest.skip("needs ocamlc and dune on the PATH")
        for file, text in files.items() - written.items():
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_text(text, "utf-8")
        written = files
        run = subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        first = output.partition("\n")[0]
        status = 0 if words[1] in ("export", "solve") else STATUS.get(first, 0)
        assert (run.stdout.partition("\n")[0], run.returncode) == (first, status), (words, run.stderr)
        assert set(_ERROR.findall(output)) <= set(run.stdout.splitlines())


def test_no_command_of_the_readme_is_passed_over():
    shown = re.findall(r"^(?:\$ )?hflz .*examples/", PAGES["README.md"], re.MULTILINE)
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


@pytest.mark.parametrize("folder", ["docs/manual", "docs/internals"])
def test_the_readme_leads_to_every_page(folder):
    assert f"]({folder}/README.md)" in PAGES["README.md"]
    names = {path.name for path in (ROOT / folder).glob("*.md")} - {"README.md"}
    assert {name for name in names if f"]({name})" not in PAGES[f"{folder}/README.md"]} == set()


def test_the_readme_shows_its_first_program_as_it_is():
    assert f"```ocaml\n{(ROOT / 'examples/csv.ml').read_text('utf-8')}```" in PAGES["README.md"]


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
