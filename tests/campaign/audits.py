"""The two methods of an audit: one proves that a function raises nothing, and the other finds a call that does."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from audit.test_summaries import Run, Witnesses
from audit.test_summaries_random import MODULE, expanded
from campaign import programs
from campaign.families import Case, Family, Problem


def claims(rng: Random) -> Iterator[Family]:
    """A program's `main` as the only export of a library, judged by running it on every input."""
    for holds, (program, *_), _ in programs.confined(rng):
        text = f"module M : sig val main : int -> unit end = struct\n{program.text}end\n"
        yield from _audited(holds, Problem(program.mutation, "lib.ml", text))


def modules(rng: Random) -> Iterator[Family]:
    """An abstract type with state and callbacks. No site may have both a proof and a witness."""
    return _audited(None, Problem("original", "lib.ml", expanded(rng, MODULE, 3)))


def _audited(holds: bool | None, problem: Problem) -> Iterator[Family]:
    with TemporaryDirectory() as folder:
        run = Run(Path(folder), problem.text)
        proofs, runs = run.standings(), run.standings(Witnesses, (0,))
    for name, standing in proofs.items():
        failing = {site for site, each in runs[name].witnessed.items() if not each.is_huge}
        is_proved = not standing.open or bool(failing - set(standing.open))
        own = problem._replace(mutation=f"{problem.mutation}, {name}")
        outcomes = {"audit:summaries": is_proved or "a site is open", "audit:witnesses": not failing and "no witness"}
        yield Family(holds, [], [Case(own, *each) for each in outcomes.items()])
