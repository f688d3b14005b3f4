import json
import re
import resource
import signal
from pathlib import Path

import pytest

from hflz import InputError
from hflz.bench.options import parse_arguments
from hflz.bench.results import Run, read_runs


def test_version_1_opens_whole(golden, recorded):
    runs = read_runs(str(golden), pytest.fail)
    assert len(runs) == 14
    for run, row in zip(runs, recorded(golden), strict=True):
        del row["hflz-bench"]
        assert {name: getattr(run, name) for name in row} == row


def test_every_field_is_documented(examples):
    manual = (examples.parent / "docs/manual/bench.md").read_text()
    assert [name for name in Run._fields if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("command", ["run", "report", "fetch"])
def test_every_option_is_documented(examples, capsys, command):
    with pytest.raises(SystemExit):
        parse_arguments([command, "--help"])
    options = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert "--suite" in options
    assert options - set(re.findall(r"--[\w-]+", (examples.parent / "docs/manual/bench.md").read_text())) == set()


def test_a_file_from_another_editor_or_a_later_release_reads_the_same(golden, write):
    text = golden.read_text().replace('"suite"', '"added": [1], "suite"').replace("\\u00e9", "é")
    write({"r": text.replace("\n", "\r\n\r\n").rstrip().encode("utf-8-sig")})
    assert read_runs("r", pytest.fail) == read_runs(str(golden), pytest.fail)


def test_a_cut_at_any_byte_loses_only_that_line(golden, write, results):
    first, second, *_ = golden.read_bytes().splitlines(keepends=True)
    for cut in [*range(20), *range(20, len(second), 37), len(second) - 2]:
        write({"r": first + second[:cut] + b"\0" * (cut % 2)})
        results({"name": "next"}, path="r")
        warnings = []
        assert [run.name for run in read_runs("r", warnings.append)] == ["a.smt2", "next"]
        assert len(warnings) == (cut > 0)


def test_a_full_disk_stops_the_bench_and_spoils_nothing(bench, write, spawn, monkeypatch):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (800, 800))

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep a cached module that was cut short.
    write({"s/a.in": "sat", "s/b.in": "sat"})
    assert spawn("hflz", "bench", "s", "-c", "cat=cat", preexec_fn=little_room).wait() == 2
    assert Path("hflz-bench.jsonl").stat().st_size == 800
    done = bench("s", "-c", "cat=cat")
    assert "has 1 of the 2 runs already" in done.err
    assert done.row("cat")[1] == "2"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hflz-bench": 2}, "has format 2, but this hflz reads only format 1"),
        ({"seconds": "1"}, "the field 'seconds' cannot be"),
        ({"seconds": float("nan")}, "the field 'seconds' cannot be NaN"),
        ({"timeout": 0}, "the field 'timeout' cannot be 0"),
        ({"verdict": "maybe"}, "the field 'verdict' cannot be"),
        ({"verdict": None}, "marked as answered, but has no verdict"),
        ({"repeat": 0}, "the field 'repeat' cannot be 0"),
        ({"name": ["x"]}, "the field 'name' cannot be"),
        ({"cores": 4}, "but the first had --timeout 10 --memory 8192 --cores 2"),
    ],
)
def test_a_bad_line_is_refused_with_place_and_cause(golden, recorded, write, change, message):
    row = recorded(golden)[0]
    write({"r": f"{json.dumps(row)}\n{json.dumps({**row, **change})}\n"})
    with pytest.raises(InputError, match=f"r:2:1: error: .*{message}"):
        read_runs("r", pytest.fail)
