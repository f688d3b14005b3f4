"""hflz as a tool of BenchExec: `tool="hflz.bench.benchexec_tool"`.

It imports nothing of hflz, so a copy can serve as `benchexec/tools/hflz.py`.
"""

from typing import Any

from benchexec import result
from benchexec.tools.template import BaseTool2

_RESULTS = {
    **dict.fromkeys(["sat", "valid", "safe", "terminating", "holds"], result.RESULT_TRUE_PROP),
    **dict.fromkeys(["unsat", "invalid", "unsafe", "nonterminating", "fails"], result.RESULT_FALSE_PROP),
    "unknown": result.RESULT_UNKNOWN,
}
_NO_LIMIT = 10**8


class Tool(BaseTool2):  # type: ignore[misc]
    """hflz decides Horn clauses, fixpoint formulas and OCaml programs, and checks a certificate for each verdict."""

    def name(self) -> str:
        return "hflz"

    def executable(self, tool_locator: Any) -> Any:
        return tool_locator.find_executable("hflz", subdir="bin")

    def version(self, executable: str) -> Any:
        return self._version_from_tool(executable, line_prefix="hflz")

    def cmdline(self, executable: str, options: list[str], task: Any, rlimits: Any) -> list[str]:
        """The benchmark's own options come last, and so override those that follow from the limits."""
        file = task.single_input_file
        limits = [f"--timeout={rlimits.walltime or rlimits.cputime or _NO_LIMIT}"]
        if rlimits.cpu_cores:
            limits.append(f"--jobs={rlimits.cpu_cores}")
        if rlimits.memory:
            # The limit of hflz is for each process, and one greedy worker should not cost the whole run.
            limits.append(f"--memory={max(1, rlimits.memory >> 21)}")
        return [executable, "verify" if file.endswith((".ml", ".model")) else "solve", *limits, *options, "--", file]

    def determine_result(self, run: Any) -> Any:
        """BenchExec mixes standard error into the output, so the verdict need not be the first line."""
        verdict = next((line.rstrip() for line in run.output if line.rstrip() in _RESULTS), None)
        if verdict == "unknown" and run.output.any_line_contains("the time limit of"):
            return result.RESULT_TIMEOUT
        return _RESULTS.get(verdict or "", result.RESULT_ERROR)
