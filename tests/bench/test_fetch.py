import os
import subprocess
from pathlib import Path

import pytest

from hflz.bench.manifest import read_manifest

pytestmark = pytest.mark.needs("git")


ODD = "deep/-a [b]* 'é'.smt2"


@pytest.fixture
def listing(write, monkeypatch):
    """Makes the repository `host/owner/suite`, and lists of files at its first commit."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")

    def git(*words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", "-C", "host/owner/suite", *who, *words], text=True).strip()

    write({f"host/owner/suite/{name}": text for name, text in {ODD: "sat\r\n", "b.smt2": "unsat", "big": "x"}.items()})
    git("init", "-q")
    git("config", "uploadpack.allowFilter", "true")
    git("add", ".")
    git("commit", "-qm", "First")
    first = git("rev-parse", "HEAD")
    write({"host/owner/suite/b.smt2": "changed"})
    git("commit", "-qam", "Second")

    def make(*rows, repo="owner/suite", commit=first):
        lines = ["\t".join([*row, repo, commit, "Its authors"]) for row in rows]
        write({"list.tsv": "\n".join(["suite\tname\texpected\tpath\trepo\tcommit\tcredit", *lines])})
        return "fetch", "list.tsv", "out", "--base", Path("host").resolve().as_uri()

    return make


def test_fetched_suites_are_those_of_the_commit_and_can_be_run(bench, listing):
    words = listing(("one", "a.smt2", "sat", ODD), ("two", "b.smt2", "unsat", "b.smt2"))
    assert bench(*words, "--suite", "two").status == 0
    assert sorted(os.listdir("out")) == ["manifest.tsv", "two"]
    assert bench(*words, "--suite", "one").status == 0
    assert (Path("out/one/a.smt2").read_bytes(), Path("out/two/b.smt2").read_bytes()) == (b"sat\r\n", b"unsat")
    os.rename("host", "gone")
    assert bench(*words).out == "out/manifest.tsv lists 2 problems\n"
    assert [each.cells for each in read_manifest("out/manifest.tsv")] == [e.cells for e in read_manifest("list.tsv")]
    assert bench("out", "-c", "cat=cat").row("cat")[:4] == ["2", "2", "1", "1"]


@pytest.mark.parametrize(
    ("name", "path", "origin", "message"),
    [
        ("a", "missing.smt2", {}, "list.tsv:2:9: error: the commit"),
        ("a", "deep", {}, "has no such file"),
        ("../../a", "b.smt2", {}, "list.tsv:2:3: error: the name must be a relative path without '..'"),
        ("a", "b.smt2", {"commit": "main"}, "expected the full hash"),
        ("a", "b.smt2", {"commit": "1" * 40}, "git cannot fetch 111111111111"),
        ("a", "b.smt2", {"repo": "owner/gone"}, "git cannot fetch"),
        ("a", "b.smt2", {"repo": "--help"}, "expected OWNER/NAME"),
    ],
)
def test_a_bad_list_fetches_nothing(bench, listing, name, path, origin, message):
    done = bench(*listing(("s", name, "sat", path), **origin))
    assert (done.status, os.path.exists("out")) == (2, False)
    assert message in done.err
