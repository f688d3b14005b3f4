import subprocess
import sysconfig
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from benchexec import model, result
from benchexec.tools.template import BaseTool2
from benchexec.util import ProcessExitCode

import hflz
from hflz.bench.verdicts import NEGATIVE, POSITIVE


@pytest.fixture
def tool(examples):
    name = ElementTree.parse(examples.parent / "benchmarks" / "benchexec.xml").getroot().get("tool")
    return model.load_tool_info(name, SimpleNamespace(container=False))[1]


def result_of(tool, output, command=("hflz",), status=0):
    lines = BaseTool2.RunOutput(output.splitlines(keepends=True))
    return tool.determine_result(BaseTool2.Run(command, ProcessExitCode.create(value=status), lines, None))


@pytest.mark.parametrize(("name", "expected"), [("mult.smt2", "true"), ("dice.ml", "false")])
def test_benchexec_finds_runs_and_understands_hflz(tool, examples, write, name, expected):
    executable = tool.executable(BaseTool2.ToolLocator(tool_directory=sysconfig.get_path("data")))
    assert (tool.name(), tool.version(executable)) == ("hflz", hflz.__version__)
    write({f"-{name}": (examples / name).read_bytes()})
    limits = BaseTool2.ResourceLimits(cputime=120, walltime=60, memory=8 << 30, cpu_cores=2)
    command = tool.cmdline(executable, ["--seed", "1"], BaseTool2.Task.with_files([f"-{name}"]), limits)
    assert command[2:7] == ["--timeout=60", "--jobs=2", "--memory=4096", "--seed", "1"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result_of(tool, done.stdout, command, done.returncode) == expected


def test_every_answer_has_its_result(tool):
    assert {result_of(tool, f"warning: x\n{word}\n") for word in POSITIVE} == {result.RESULT_TRUE_PROP}
    assert {result_of(tool, word) for word in NEGATIVE} == {result.RESULT_FALSE_PROP}
    assert result_of(tool, "unknown\nevery strategy gave up") == result.RESULT_UNKNOWN
    assert result_of(tool, "unknown\nthe time limit of 60 s was reached") == result.RESULT_TIMEOUT
    assert result_of(tool, "a.smt2:1:1: error: expected a command\n  sat\n  ^", status=2) == result.RESULT_ERROR
