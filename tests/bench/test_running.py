"""Most problems here are shell scripts, and the contestant `sh=sh` does what they say."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import psutil
import pytest

from hflz.bench import cores
from hflz.bench.execution import judge
from hflz.bench.results import Log
from hflz.bench.runner import Measurement, Order
from hflz.race.processes import Channel

SH = ("-c", "sh=sh", "--cores", 1)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity and a subreaper")


def endings(rows):
    return {row["name"]: row["ending"] for row in rows}


def test_hflz_a_back_end_an_engine_and_z3(bench, write, recorded, examples):
    write({f"c/s/{name}": (examples / name).read_bytes() for name in ("mult.smt2", "ackermann.ml")})
    listed = ["mult.smt2\tsolve\tsat", "ackermann.ml\tverify --termination\tterminating", "bad.hes\tsolve\t?"]
    write({"c/s/bad.hes": "%HES S =v", "c/manifest.tsv": "\ns\t".join(["suite\tname\task\texpected", *listed])})
    done = bench("c", "-c", "race", "-c", "z3", "--timeout", 60)
    assert done.status == 0
    assert (done.row("race")[:5], done.row("z3")[:5]) == (["3", "2", "2", "0", "1"], ["1", "1", "1", "0", "0"])
    rows = {(row["contestant"], row["name"]): row for row in recorded()}
    assert rows["race", "bad.hes"]["ending"] == "refused"
    assert rows["race", "bad.hes"]["message"].startswith("problem.hes:1:")
    assert rows["z3", "mult.smt2"]["version"].startswith("Z3 version")
    assert "Python 3." in rows["race", "mult.smt2"]["machine"]
    assert os.environ["TMPDIR"] not in json.dumps(list(rows.values()))
    done = bench("c", "--match", "mult", "-c", "chc:spacer", "-c", "pure", "-c", "odd=hflz --odd", "--timeout", 60)
    assert [done.row(name)[1] for name in ("chc:spacer", "pure", "odd")] == ["1", "0", "0"]
    assert "CRASHED s/mult.smt2: odd: no verdict, exit status 2; hflz: error: unrecognized arguments" in done.err


@pytest.mark.parametrize(("preset", "program"), [("golem", "golem"), ("eldarica", "eld"), ("hoice", "hoice")])
def test_a_preset_runs_its_program_on_clauses_only(bench, write, recorded, monkeypatch, preset, program):
    script = '#!/bin/sh\ncase "$1" in --version|-h) printf "v9\\nusage";; -x) cat "$2";; esac\n'
    write({f"bin/{program}": script, "s/a.smt2": "unsat", "s/b.hes": ""})
    os.chmod(f"bin/{program}", 0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    assert bench("s", "-c", f"tuned={preset} -x").status == 0
    assert [(row["name"], row["verdict"], row["version"]) for row in recorded()] == [("a.smt2", "unsat", "v9")]


def test_a_preset_has_its_competition_options(bench, write, monkeypatch):
    def clauses(sort, body):
        return f"(declare-fun p ({sort}) Bool) (assert (forall ((x {sort}) (y {sort})) (=> {body} (p x))))"

    log = Path("log").resolve()
    script = f'#!/bin/sh\ncase "$1" in --version|-h) ;; *) echo "$*" | sed "s, */.*,," >> {log};; esac; echo sat\n'
    write({"bin/golem": script, "bin/eld": script})
    for program in Path("bin").iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    write({"s/a.smt2": clauses("Real", "(p y)"), "s/b.smt2": clauses("Int", "(and (p y) (p 1))"), "s/c.smt2": "("})
    assert bench("s", "-c", "golem", "--parallel", 1).status == 0
    assert bench("s/c.smt2", "-c", "eldarica", "-c", "plain=eldarica", "--parallel", 1).status == 0
    assert log.read_text().splitlines() == [
        "--logic=QF_LRA --engine=imc,kind,pdkind,split-tpa",
        "--logic=QF_LIA --engine=spacer,pa",
        *["", "-portfolio", ""],
    ]


def test_an_unreachable_query_counts_as_proved_in_old_results_too(bench, write, results, recorded):
    script = "(set-option :print-success true) (declare-rel bad ()) (rule (=> (< 1 0) bad)) (query bad)"
    write({"s/q.smt2": script, "m.tsv": "suite\tname\texpected\ns\tq.smt2\tunsat\n"})
    old = {"suite": "s", "name": "q.smt2", "contestant": "old", "verdict": "sat", "expected": "sat"}
    old |= {"ending": "answered", "version": "hflz 0.2.0", "sha256": sha256(script.encode()).hexdigest()}
    results(old)
    results(old, path="old.jsonl")
    assert bench("m.tsv", "-c", "z3").status == bench("m.tsv", "-c", "z3", "-o", "new.jsonl").status == 0
    assert (recorded()[-1]["verdict"], recorded()[-1]["is_query"]) == ("unsat", True)
    for done in bench("report"), bench("report", "new.jsonl", "old.jsonl"):
        assert done.row("z3")[:4] == done.row("old")[:4] == ["1", "1", "1", "0"]
        assert "wrong" not in done.out.lower().partition("virtual best")[2]


def test_wrong_answers_and_crashes_are_flagged(bench, write, recorded):
    scripts = {
        "right": "echo ' SAT' because",
        "wrong": "echo unsat",
        "unknown": "echo unknown",
        "killed": "kill -SEGV $$",
        "mute": "printf 'oh \\033[31m\\377\\n' >&2; exit 3",
        "flood": "echo sat; head -c 20000000 /dev/zero",
    }
    write({f"s/{name}": script for name, script in scripts.items()})
    write({"m.tsv": "suite\tname\texpected\n" + "".join(f"s\t{name}\tsat\n" for name in scripts)})
    done = bench("m.tsv", *SH, "--timeout", 60)
    assert (done.status, done.row("sh")[:2]) == (1, ["6", "2"])
    assert "WRONG s/wrong: sh says unsat, but the label is sat" in done.err
    assert "CRASHED s/killed: sh: no verdict, Segmentation fault" in done.err
    assert "CRASHED s/mute: sh: no verdict, exit status 3; oh \\x1b[31m" in done.err
    assert "\x1b" not in done.out + done.err
    assert endings(recorded())["unknown"] == "unknown"
    assert bench("m.tsv", *SH, "--timeout", 60).status == 1
    assert bench("m.tsv", *SH, "--timeout", 60, "--match", "right").status == 0
    assert len(recorded()) == 6


def test_a_disagreement_is_flagged_without_a_label(bench, write):
    write({"s/a.smt2": ""})
    done = bench("s", "-c", "yes=echo sat", "-c", "no=echo unsat")
    assert done.status == 1
    assert "DISAGREEMENT s/a.smt2:" in done.err


@pytest.mark.parametrize(
    ("printed", "status", "exceeded", "seconds", "is_hflz", "expected"),
    [
        ("sat", 0, "", 10.2, True, ("sat", "timeout")),
        ("unsafe\nat line 3", 1, "", 1, True, ("unsafe", "answered")),
        ("fails", 1, "", 1, True, ("fails", "answered")),
        ("unknown", 3, "", 10.1, True, (None, "timeout")),
        ("", -9, "time", 11, True, (None, "overran")),
        ("sat", -9, "time", 10, False, ("sat", "timeout")),
        ("sat", -9, "memory", 1, False, ("sat", "memory")),
        ("", 2, "", 1, True, (None, "refused")),
        ("", 2, "", 1, False, (None, "crashed")),
        ('(error "line 1")\nsat', 0, "", 1, False, ("sat", "answered")),
        ('(error "line 1")', 1, "", 1, False, (None, "crashed")),
        ("success\r\nsuccess\r\nunsat\r\n", 0, "", 1, False, ("unsat", "answered")),
        ("unknown option -x is ignored\nsat", 0, "", 1, False, ("sat", "answered")),
        ("Warning: sat is slow\nunknown", 0, "", 1, False, (None, "unknown")),
        ("sat\nunsat", 0, "", 1, False, ("sat", "answered")),
        ("c hello\ns UNSATISFIABLE", 20, "", 1, False, ("unsat", "answered")),
    ],
)
def test_how_a_run_is_judged(printed, status, exceeded, seconds, is_hflz, expected):
    assert judge(Measurement(status, exceeded, seconds, 0, 0, printed, ""), 10, is_hflz) == expected


@pytest.mark.parametrize(
    ("printed", "errors", "status", "ending"),
    [
        ("(error \"line 1 column 50: unknown sort 'FloatingPoint'\")\nsat", "", 1, "unsupported"),
        ("(error \"query failed: Uninterpreted 'f' in <null>:\n\")\nunknown", "", 0, "unsupported"),
        ('(error "Parse Error: p.smt2:1.50: unknown indexed sort symbol `FiniteField\'\n")', "", 1, "unsupported"),
        ('(error "A non-linear fact was asserted to arithmetic in a linear logic.\n")', "", 1, "unsupported"),
        ('(error "Combination of theories is not supported: Strings")', "", 0, "unsupported"),
        ('(error "Undefined sort in function p")', "", -11, "unsupported"),
        ("", "Unknown logic specified: ", 1, "unsupported"),
        ("", "terminate called\n  what():  Term (* x y) is non-linear", -6, "unsupported"),
        ("unsupported", "", 0, "unsupported"),
        ("unsupported", "", -11, "crashed"),
        ("unsupported\nsat", "", 0, "answered"),
        ('(error "get-proof is not supported")\nunsat', "", 0, "answered"),
        ("sat\n(error \"line 9 column 1: unknown sort 'T'\")", "", 1, "answered"),
        ("", "error: unsupported option -x", 2, "crashed"),
        ("", "Error: java.lang.UnsupportedClassVersionError", 1, "crashed"),
        ("", "error: mmap: Operation not supported", 1, "crashed"),
        ('(error "Parse Error: p.smt2:1.26: Symbol y is not declared.")', "", 1, "crashed"),
    ],
)
def test_a_missing_theory_is_told_from_a_crash(printed, errors, status, ending):
    verdict, found = judge(Measurement(status, "", 1, 0, 0, printed, errors), 10, False)
    assert (found, verdict is not None) == (ending, ending == "answered")


def test_a_peer_that_lacks_a_theory_is_not_at_fault(bench, write, recorded, monkeypatch):
    def clauses(sort):
        return f"(set-logic HORN) (declare-fun p ({sort}) Bool) (assert (forall ((x {sort})) (p x))) (check-sat)"

    write({"a.smt2": clauses("Unheard"), "b.smt2": clauses("(_ BitVec 8)"), "c.smt2": clauses("Int")})
    write({"bin/golem": "#!/bin/sh\necho Error when parsing input file >&2; exit 1"})
    os.chmod("bin/golem", 0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    assert bench("a.smt2", "-c", "z3").status == bench("b.smt2", "-c", "golem").status == 0
    assert bench("c.smt2", "-c", "golem").status == 1
    assert [row["ending"] for row in recorded()] == ["unsupported", "unsupported", "crashed"]
    assert "unknown sort 'Unheard'" in recorded()[0]["message"]


def test_repeats_go_round_by_round_and_can_be_added(bench, write, recorded):
    write({f"s/{name}.in": f"echo {name} >> started; echo sat" for name in "ab"})
    assert bench("s", *SH, "--parallel", 1, "--repeat", 2).row("sh")[:2] == ["2", "2"]
    assert "has 4 of the 6 runs already" in bench("s", *SH, "--parallel", 1, "--repeat", 3).err
    assert "has 2 of the 2 runs already" in bench("s", *SH).err
    assert Path("started").read_text().split() == [*"ababab"]
    assert [row["repeat"] for row in recorded()] == [1, 1, 2, 2, 3, 3]
    assert bench("report").err == ""


def test_a_name_never_reaches_a_shell_or_passes_for_an_option(bench, write, recorded):
    names = ["-rf.smt2", "=1+1 <script>'a' \"b\" $(touch hacked) {cores}.smt2", os.fsdecode(b"caf\xe9\n.smt2")]
    write(dict.fromkeys(names, "sat"))
    assert bench("-c", "cat=cat", "--", *names).status == 0
    assert endings(recorded()) == dict.fromkeys(names, "answered")
    assert sorted(os.listdir()) == sorted([*names, "hflz-bench.jsonl"])


def test_placeholders_are_filled_word_by_word(bench, write):
    write({"s/a.ml": 'printf "%s|" "$@" > words; echo safe'})
    command = "sh=sh {file} {ask} '-t {timeout}' {cores}:{memory} {other} ; $HOME"
    bench("s", "-c", command, "--ask", "verify --termination", "--timeout", 30, "--cores", 1, "--memory", 99)
    assert Path("words").read_text() == "verify|--termination|-t 30|1:99|{other}|;|$HOME|"


@linux_only
def test_nothing_outlives_a_run(bench, write, recorded, alive):
    stray = "(setsid sleep 600 & echo $! >> pids; touch $TMPDIR/litter); "
    write({"s/ends.in": stray + "echo sat", "s/hangs.in": stray + "trap '' TERM; echo $$ >> pids; kill -STOP $$"})
    assert bench("s", *SH, "--timeout", 60, "--match", "ends", "-o", "ends.jsonl").status == 0
    assert bench("s", *SH, "--timeout", 0.5, "--match", "hangs").status == 0
    assert endings(recorded("ends.jsonl") + recorded()) == {"ends.in": "answered", "hangs.in": "timeout"}
    assert alive("pids") == []
    assert all(name.endswith(".lock") for name in os.listdir(os.environ["TMPDIR"]))


def test_the_runner_of_other_systems_finds_orphans_by_their_session(alive):
    script = "import sys, hflz.bench.runner as w; sys.platform = 'darwin'; w.cores.CAN_PIN = False; w.main()"
    order = Order(["sh", "-c", "(sleep 600 & echo $! > pids); echo sat"], "problem", b"", 60, 1000, [[0]])
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        channel = Channel(runner.stdout.fileno(), runner.stdin.fileno())
        channel.send(order)
        assert next(iter(channel)).stdout == "sat\n"
    assert alive("pids") == []


@linux_only
def test_the_race_is_held_to_its_cores_and_dies_with_the_bench(write, spawn, eventually, alive):
    write({"s/a.hes": "%HES S =v F 0. F x =v x >= 0 /\\ F (x + 1)."})
    process = spawn("hflz", "bench", "s", "-c", "unfolding:symbolic", "--cores", 1, "--timeout", 600)
    # The runner, hflz, its host and a worker.
    family = eventually(lambda: len(found := psutil.Process(process.pid).children(recursive=True)) >= 4 and found)
    assert len({tuple(each.cpu_affinity()) for each in family}) == len(family[-1].cpu_affinity()) == 1
    write({"pids": " ".join(str(each.pid) for each in family)})
    process.kill()
    eventually(lambda: not alive("pids"))
    assert all(name.endswith(".lock") for name in os.listdir(os.environ["TMPDIR"]))


@linux_only
def test_memory_is_limited_for_all_processes_together_and_shared_pages_count_once(bench, write, recorded):
    take, split = "data = b'x' * (60 << 20)\n", "os.fork(); os.fork()\n"
    write({"s/each.in": f"import os, time\n{split}{take}time.sleep(600)"})
    write({"s/shared.in": f"import os, time\n{take}{split}time.sleep(0.4); os.write(1, b'sat ')"})
    bench("s", "-c", f"python={shlex.quote(sys.executable)}", "--memory", 160, "--timeout", 60, "--cores", 1)
    assert endings(recorded()) == {"each.in": "memory", "shared.in": "answered"}
    assert max(row["peak_memory"] for row in recorded()) >= 160


@linux_only
def test_runs_never_share_a_core_even_across_benches(write, spawn, recorded):
    cpu = "$(awk '/Cpus_allowed_list/ {print $2}' /proc/self/status)"
    script = f"c={cpu}; echo $c >> cpus; mkdir busy-$c && sleep 0.2 && rmdir busy-$c && echo sat"
    write({f"s/{number}.in": script for number in range(3)})
    benches = [spawn("hflz", "bench", "s", *SH, "--timeout", 60, "-o", name) for name in "ab"]
    assert [each.wait() for each in benches] == [0, 0]
    assert [row["verdict"] for row in recorded("a") + recorded("b")] == ["sat"] * 6
    assert all(each.isdecimal() for each in Path("cpus").read_text().split())


@pytest.mark.skipif(len(cores.slots(1)) < 2, reason="needs two cores")
def test_runs_go_side_by_side(bench, write):
    meet = "touch {}; while [ ! -e {} ]; do sleep 0.01; done; echo sat"
    write({"s/a.in": meet.format("a", "b"), "s/b.in": meet.format("b", "a")})
    assert bench("s", *SH, "--timeout", 60, "--memory", 100).row("sh")[1] == "2"


def test_slots_keep_hyperthreads_apart(monkeypatch):
    monkeypatch.setattr(cores, "usable", lambda: list(range(10)))
    monkeypatch.setattr(cores, "_siblings", lambda cpu: str(cpu // 2))
    monkeypatch.setattr(cores, "CAN_PIN", True)
    assert cores.slots(2) == [[0, 2], [4, 6]]
    assert cores.slots(6) == [[0, 2, 4, 6, 8, 1]]
    monkeypatch.setattr(cores, "CAN_PIN", False)
    assert len(cores.slots(1)) == 1


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_bench_leaves_no_process_and_resumes(bench, write, spawn, eventually, alive, recorded, number):
    hang = "[ -e pids ] || { sleep 600 & echo $$ $! > draft; mv draft pids; wait; }; "
    write({f"s/{name}.in": f"echo {name} >> started; {hang * (name == 'b')}echo sat" for name in "abc"})
    words = ["s", *SH, "--parallel", 1, "--timeout", 600]
    with open("said", "w") as said:
        process = spawn(
            "hflz", "bench", *words, stderr=said, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
    eventually(Path("pids").exists)
    process.send_signal(number)
    assert process.wait() == (130 if number == signal.SIGINT else -number)
    eventually(lambda: not alive("pids"))
    advice = "To resume:\n  hflz bench s -c sh=sh --cores 1 --parallel 1 --timeout 600\n"
    assert Path("said").read_text().endswith(advice) == (number == signal.SIGINT)
    done = bench(*words)
    assert "has 1 of the 3 runs already" in done.err
    assert (done.status, done.row("sh")[1], len(recorded())) == (0, "3", 3)
    assert Path("started").read_text().split() == ["a", "b", "b", "c"]


def test_a_torn_line_costs_only_its_own_run(bench, write):
    write({f"s/{name}.in": "echo sat" for name in "ab"})
    bench("s", *SH)
    torn = Path("hflz-bench.jsonl").read_bytes()[:-40]
    write({"hflz-bench.jsonl": torn})
    done = bench("s", *SH)
    assert "hflz-bench.jsonl:2:1: warning" in done.err
    assert "has 1 of the 2 runs already" in done.err
    assert Path("hflz-bench.jsonl").read_bytes().startswith(torn + b"\n")
    assert bench("report").row("sh")[:2] == ["2", "2"]


def test_a_resumed_bench_mixes_nothing(bench, write, recorded):
    write({"s/a.in": "echo sat", "s/b.in": "echo sat"})
    bench("s", *SH, "-c", "other=sh")
    assert "had --timeout 10 --memory 8192 --cores 1, not --timeout 5" in bench("s", *SH, "--timeout", 5).err
    assert "the contestant sh was `sh`" in bench("s", "-c", "sh=sh -e", "--cores", 1).err
    write({"s/a.in": "echo unknown"})
    refused = bench("s", *SH)
    assert (refused.status, len(recorded())) == (2, 4)
    assert "the problem s/a.in has changed" in refused.err
    assert bench("s", *SH, "--redo").row("sh")[:2] == ["2", "1"]
    report = bench("report")
    assert (report.row("other")[:2], len(recorded())) == (["1", "1"], 5)
    assert "leaving out 1 run" in report.err
    assert bench("s", *SH, "--retry", "unknown").status == 0
    assert [row["name"] for row in recorded()[5:]] == ["a.in"]


def test_a_corrected_label_needs_no_new_run(bench, write):
    write({"s/a": "echo x >> runs; echo sat", "m.tsv": "suite\tname\texpected\ns\ta\tunsat"})
    assert bench("m.tsv", *SH).status == 1
    assert bench("s/a", *SH).status == 1
    write({"m.tsv": "suite\tname\texpected\ns\ta\tsat"})
    assert "the label of s/a is now sat" in bench("m.tsv", *SH).err
    assert (bench("report").row("sh")[1], Path("runs").read_text()) == ("1", "x\n")


def test_a_terminal_gets_a_bar_with_the_tally(write, spawn):
    write({"s/a.in": "echo sat", "s/b.in": "echo unknown"})
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    process = spawn("hflz", "bench", "s", *SH, stderr=terminal)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert b"2/2, 00:00 left: 1 solved, 1 unsolved" in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gone", "gone: error: there is no such file or folder"),
        ("empty", "no problem was found"),
        ("s --suite t", "there is no suite 't'; choose from s"),
        ("s --match zzz", "no problem's name fits"),
        ("s -c spacer", "there is no contestant 'spacer'; choose from race"),
        ("s -c chc:x", "the back end chc has no engine 'x'"),
        ("s -c z3", "z3 takes only .smt2 files"),
        ("s -c a=no-such-solver", "cannot find the program 'no-such-solver'"),
        ("s -c a=./not-a-program", "cannot run a on s/a.hes: [Errno 8]"),
        ("s -c a=", "expected NAME=COMMAND"),
        ('s -c "a=b \'"', "no closing quotation"),
        ("s -c a=sh -c a=cat", "two contestants are called 'a'"),
        ("s --cores 9999", "a run needs 9999 cores"),
        ("s --parallel 9999", "cores of their own"),
        ("s -o s/a.hes", "s/a.hes:1:1: error: this is no result of hflz bench"),
        ("s -o gone/r.jsonl", "cannot write the results: No such file"),
        ("s -o s", "need a regular file"),
        ("s -o busy", "another hflz bench is writing"),
    ],
)
def test_bad_usage_is_refused_with_its_cause(bench, write, words, message):
    write({"s/a.hes": "%HES", "empty/README": "", "not-a-program": "text"})
    os.chmod("not-a-program", 0o755)
    with Log("busy"):
        done = bench(*shlex.split(words))
    assert (done.status, done.out, Path("s/a.hes").read_text()) == (2, "", "%HES")
    assert message in done.err
