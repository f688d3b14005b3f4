"""Recheck the two optimistic assumptions of the flow analysis whenever it reaches a fixpoint.

One is that a handler for a generative exception meets only its own instance of it. The other is that no lazy value is
forced while it is being computed. Where that may be false, the jobs that relied on it run again without it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from hflz_chc.support.graphs import reachable
from hflz_ocaml.audit.escapes.clients import Clients
from hflz_ocaml.audit.escapes.values import CODE, PLAIN, Atom, Block, Closure, Job, Partial, Value
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Case, Function
from hflz_ocaml.ir.types import Constructor


class Revisions:
    """`functors` has the prefix of each that clients can apply, as often as they like."""

    def __init__(self, flow: Clients, functors: Sequence[str]) -> None:
        self._flow, self._functors = flow, tuple(functors)
        self.identities: dict[Constructor, set[Binder]] = defaultdict(set)
        """The variables that tell the instances of each local exception apart."""
        self._handlers: dict[Constructor, dict[Job, None]] = defaultdict(dict)
        self._forcings: dict[tuple[Job, Case], Value] = {}
        self._refuted: set[object] = set()
        self.leaves_running = False
        """Whether the code has `Lazy.force_val`, which leaves a value that has failed as if it were being computed."""

    def is_one_exception(self, constructor: Constructor) -> bool:
        """Whether all that the current job's handlers can meet of it is the instance that they name."""
        if constructor in self._refuted:
            return False
        if constructor.local or constructor.prefix.startswith(self._functors):
            self._handlers[constructor][self._flow.job] = None
        return True

    def may_be_running(self, case: Case, suspensions: Value) -> bool:
        """The `case` is that of a `Lazy.force` for a value that is being computed."""
        if (key := (self._flow.job, case)) in self._refuted:
            return True
        self._forcings[key] = suspensions
        return False

    def revise(self) -> list[Job]:
        """The jobs that have relied on something that may be false."""
        state, jobs = _State(self._flow), list[Job]()
        for constructor in [each for each in self._handlers if self._may_be_mixed(state, each)]:
            self._refuted.add(constructor)
            jobs += self._handlers.pop(constructor)
        for key, value in list(self._forcings.items()):
            if self.leaves_running or state.may_force_again(key[0], value):
                self._refuted.add(key)
                del self._forcings[key]
                jobs.append(key[0])
        return jobs

    def _may_be_mixed(self, state: "_State", constructor: Constructor) -> bool:
        """Instances can only meet if something that raises or handles one passes between the calls that made them."""
        if not constructor.local:
            return constructor in state.lasting_constructors
        identity, *others = self.identities[constructor]
        makers = [job for job in state.jobs if identity in job.variables]
        if others or not all(job.function for job in makers):
            return True
        passed = state.held([atom for job in makers for atom in state.boundary(job)], state.public)
        return any(state.carries(atom, constructor, identity) for atom in (*state.public, *passed))


class _State:
    """Questions about a flow that is at rest."""

    def __init__(self, flow: Clients) -> None:
        self._flow = flow
        self._runs: dict[Closure, Collection[Job]] = {}

    @cached_property
    def jobs(self) -> dict[Job, Collection[Job]]:
        return self._flow.call_graph()

    @cached_property
    def lasting(self) -> set[Atom]:
        """What state or an abstract value may hold."""
        return self.held(self._flow.retained)

    @cached_property
    def public(self) -> set[Atom]:
        """Also what the client or unknown code may hold."""
        return self.lasting | self.held(self._flow.given_away(), self.lasting)

    @cached_property
    def lasting_constructors(self) -> set[Constructor]:
        found = {each.constructor for each in self.lasting if isinstance(each, Block) and each.constructor}
        for function in {each.function for each in self.lasting if isinstance(each, Closure)}:
            nodes = list(traversal.walk(function))
            parts = [*nodes, *traversal.all_patterns(nodes)]
            found |= {each.constructor for each in parts if isinstance(each, core.Construct | core.Constructed)}
        return found

    def held(self, roots: Iterable[Atom], known: Collection[Atom] = ()) -> set[Atom]:
        """These and all that they point to, except for what is `known`."""
        found, waiting = set[Atom](), list(roots)
        while waiting:
            if (atom := waiting.pop()) not in found and atom not in known:
                found.add(atom)
                if isinstance(atom, Block | Partial):
                    waiting += [each for cell in atom.cells for each in cell.value]
                    waiting += [atom.closure] if isinstance(atom, Partial) else []
                elif isinstance(atom, Closure):
                    waiting += self._captured(atom.function, atom.scope)
        return found

    def _captured(self, function: Function, scope: Job | None) -> list[Atom]:
        found, names = list[Atom](), self._flow.free_in(function)
        while scope:
            found += [atom for name in names for atom in scope.variables.get(name, PLAIN)]
            scope = scope.outer
        return found

    def boundary(self, job: Job) -> list[Atom]:
        """What goes into a call, and what comes out of it."""
        assert job.function
        params = [binder for param in job.function.params for binder in core.binders(param)]
        given = [atom for each in params for atom in job.variables.get(each, PLAIN)]
        raised = [exception for _, exception in self._flow.throws.among(job.raised)]
        return [*given, *self._captured(job.function, job.outer), *job.result, *raised]

    def carries(self, atom: Atom, constructor: Constructor, identity: Binder) -> bool:
        if isinstance(atom, Closure):
            return identity in self._flow.free_in(atom.function)
        return isinstance(atom, Block) and atom.constructor is constructor

    def may_force_again(self, job: Job, suspensions: Value) -> bool:
        """Whether the job may run while one of these is computed: as a callee, or through code that is not seen."""
        for block in [each for each in suspensions if isinstance(each, Block) and each.cells]:
            for code in self._flow.atoms(block.cells[0].value, CODE):
                if not isinstance(closure := code.closure if isinstance(code, Partial) else code, Closure):
                    if block in self.public:
                        return True
                elif job in (runs := self._run_by(closure)) or (
                    block in self.public and not self._flow.calling_out.isdisjoint(runs)
                ):
                    return True
        return False

    def _run_by(self, closure: Closure) -> Collection[Job]:
        if closure not in self._runs:
            self._runs[closure] = reachable(self.jobs, [job for job, _ in closure.calls.values()])
        return self._runs[closure]
