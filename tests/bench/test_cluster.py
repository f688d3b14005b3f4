import json
import os
import subprocess
from pathlib import Path

from distributed import Client

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def test_a_bench_survives_the_death_of_a_worker(bench, write, spawn, eventually, alive, recorded):
    here = Path.cwd()
    scheduler = spawn("distributed.cli.dask_scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", "scheduler.json")
    eventually(lambda: os.path.exists("scheduler.json") and Path("scheduler.json").read_text().endswith("}"))
    address = json.loads(Path("scheduler.json").read_text())["address"]
    workers = {}
    for name in "a", "b":
        # In a folder of its own, a worker cannot find a problem by its path.
        write({f"{name}/solver": '#!/bin/sh\n. "$1"'})
        os.chmod(f"{name}/solver", 0o755)
        settings = {**os.environ, "WORKER": name, "TMPDIR": str(here / name), "TEST": str(here)}
        words = [address, *LOOPBACK, "--no-nanny", "--nthreads", 1]
        workers[name] = spawn("distributed.cli.dask_worker", *words, cwd=name, env=settings)
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)

    answer = "echo $WORKER >> $TEST/ran; echo sat"
    hang = "[ -e $TEST/victim ] || { echo $$ > $TEST/pids; echo $WORKER > mark; mv mark $TEST/victim; exec sleep 600; }"
    write({f"s/{number}.in": f"{hang}; {answer}" if number == 3 else answer for number in range(8)})
    words = ["s", "-c", "mine=./solver", "--cores", 1, "--timeout", 600, "--scheduler", address]
    process = spawn("hflz", "bench", *words, stderr=subprocess.PIPE)
    eventually(Path("victim").exists)
    victim = workers.pop(Path("victim").read_text().strip())
    assert victim.poll() is process.poll() is None
    victim.kill()
    assert process.wait(120) == 0, process.stderr.read()
    process.stderr.close()
    assert sorted((row["name"], row["verdict"]) for row in recorded()) == [(f"{n}.in", "sat") for n in range(8)]
    assert Path("ran").read_text().split()[-1] in workers
    eventually(lambda: not alive("pids"))

    assert "has 8 of the 8 runs already" in bench(*words).err
    missing = bench("s", "-c", "other=./gone", "--scheduler", address)
    assert missing.status == 2
    assert "on a worker: cannot find the program './gone'" in missing.err

    write({"s/last.in": "touch $TEST/last; sleep 600"})
    process = spawn("hflz", "bench", *words, stderr=subprocess.PIPE, text=True)
    eventually(Path("last").exists)
    scheduler.kill()
    _, said = process.communicate(timeout=120)
    assert (process.returncode, len(recorded())) == (2, 8)
    assert "the same command will resume" in said
    assert "Traceback" not in said


def test_a_bad_address_is_bad_input(bench, write):
    write({"s/a.hes": ""})
    done = bench("s", "--scheduler", "nonsense://127.0.0.1:1")
    assert done.status == 2
    assert "cannot reach a Dask scheduler" in done.err
