import re
import unicodedata

import pytest

from hflz import InputError
from hflz.bench.problems import Selection, collect

MANIFEST = "suite\tname\task\texpected\nml\tcafé.ml\tverify --termination\tterminating\nlia\ta b.smt2\t\t?\n"
TASK = """\
format_version: '2.0'
input_files: '{}'
options:
  language: SMT-LIB
properties:
- expected_verdict: {}
  property_file: ../properties/check-sat.prp
"""

SAVINGS = {
    "clean": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "accents of macOS": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blanks": lambda text: ("\n" + text.replace("\n", " \t\n\n")).encode(),
    "comment in Latin-1": lambda text: "# Müller\n".encode("latin-1") + text.encode(),
}


def found(*inputs, ask=None):
    return [(*each.key, each.expected) for each in collect(inputs, ask)]


def test_a_folder_gives_its_problems_at_any_depth(write):
    write(dict.fromkeys(["s/b.ml", "s/deep/a.smt2", "s/m.model", "s/README.md", "s/.git/x.hes"], ""))
    write({"s/ci.yml": "jobs: []"})
    assert found("s/") == [
        ("s", "b.ml", "verify", None),
        ("s", "deep/a.smt2", "solve", None),
        ("s", "m.model", "verify", None),
    ]
    assert found("s/b.ml", ask="verify --termination") == [("s", "b.ml", "verify --termination", None)]


def test_patterns_and_files_name_each_problem_once(write):
    write(dict.fromkeys(["s/x/p.hes", "s/y/p.hes", "s/y/notes.txt", "s/[a].hes"], ""))
    assert [each[:2] for each in found("s/*/*", "s/x/p.hes")] == [("s", "x/p.hes"), ("s", "y/p.hes")]
    assert len(found("s/**/*.hes")) == 3
    assert found("s/[a].hes") == [("s", "[a].hes", "solve", None)]


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_a_manifest_however_it_was_saved(write, saved):
    write({"c/manifest.tsv": saved(MANIFEST), "c/ml/café.ml": "", "c/lia/a b.smt2": "", "c/lia/other.smt2": ""})
    listed = [("ml", "café.ml", "verify --termination", "terminating"), ("lia", "a b.smt2", "solve", None)]
    assert found("c/manifest.tsv") == found("c") == listed


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_the_lists_of_chc_comp_however_they_were_saved(write, saved):
    for name, verdict in ("a", "true"), ("b", "false"), ("é", "null"):
        write({f"comp/f/{name}.yml": saved(TASK.format(f"{name}.smt2", verdict)), f"comp/f/{name}.smt2": ""})
    write({"comp/LIA.set": saved("# linear\nf/[ab].yml\nf/é.yml\n")})
    listed = [("f/a.smt2", "solve", "sat"), ("f/b.smt2", "solve", "unsat"), ("f/é.smt2", "solve", None)]
    assert found("comp/LIA.set") == [("LIA", *each) for each in listed]
    assert found("comp") == [("comp", *each) for each in listed]
    assert found("comp/f/b.yml") == [("f", "b.smt2", "solve", "unsat")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.tsv", "suite,name\ns,a.hes\n", "m.tsv:1:1: error: no column is named 'suite'.*tabs"),
        ("m.tsv", "suite\tname\tname\n", "m.tsv:1:1: error: two columns are named 'name'"),
        ("m.tsv", "suite\tname\n", "m.tsv: error: the manifest lists no problem"),
        ("m.tsv", "suite\tname\ns\tb.hes\n", "m.tsv:2:3: error: there is no file s/b.hes"),
        ("m.tsv", "suite\tname\trepo\ns\tb.hes\to/r\n", "m.tsv:2:3: .*hflz bench fetch"),
        ("m.tsv", "suite\tname\ns a.hes\n", "m.tsv:2:9: error: the cell 'name' is empty"),
        ("m.tsv", "suite\tname\ns\ta.hes\tvalid\n", "m.tsv:2:1: error: this line has more cells"),
        ("m.tsv", 'suite\tname\ns\t"a.hes\ns\ta.hes\n', "m.tsv:2:1: error: .*quote"),
        ("m.tsv", "suite\tname\texpected\ns\ta.hes\tyes\n", "m.tsv:2:9: error: 'yes' is no verdict"),
        ("m.tsv", "suite\t\t\tname\task\ns\t\t\ta.hes\tprove\n", "m.tsv:2:11: error: expected solve or verify"),
        ("m.tsv", "suite\tname\texpected\ns\ta.hes\tvalid\ns\ta.hes\tinvalid\n", "labelled both valid and invalid"),
        ("x.set", "s/a.hes\n  gone/*.yml\n", r"x.set:2:3: error: no file matches 'gone/\*.yml'"),
        ("x.yml", "input_files: [a\nb: c", "x.yml:2:2: error: bad YAML"),
        ("x.yml", "a: \x01", "x.yml:1:4: error: bad YAML"),
        ("x.yml", "- 1\n", "x.yml:1:1: error: a task needs the key 'input_files'"),
        ("x.yml", "input_files: [a, b]\n", "x.yml:1:14: error: expected exactly one input file"),
        ("x.yml", "input_files: !!python/object/apply:os.abort []\n", "expected exactly one input file"),
        ("x.yml", TASK.format("b.smt2", "true"), "x.yml:2:14: error: 'b.smt2' matches 0 files"),
        ("x.yml", TASK.format("s/a.hes", "maybe"), "x.yml:6:21: error: expected the verdict true or false"),
        ("x.yml", TASK.format("s/a.hes", "true") + "- expected_verdict: false", "x.yml:8:21: .*different verdicts"),
    ],
)
def test_a_bad_list_is_refused_with_place_and_cause(write, name, text, message):
    write({name: text, "s/a.hes": ""})
    with pytest.raises(InputError) as caught:
        collect([name])
    assert re.search(message, str(caught.value))


def test_two_problems_cannot_share_a_name(write):
    write({"a/s/p.hes": "", "b/s/p.hes": ""})
    with pytest.raises(InputError, match="would both be called s/p"):
        collect(["a/s", "b/s"])


def test_every_nth_counts_within_each_suite_after_the_match(write):
    write({f"{suite}/{stem}{number}.hes": "" for suite in "abc" for stem in "pq" for number in range(3)})
    chosen = Selection(["a", "c"], re.compile("q"), 2).of(collect(["a", "b", "c"]))
    assert [str(each.key) for each in chosen] == ["a/q0.hes", "a/q2.hes", "c/q0.hes", "c/q2.hes"]
