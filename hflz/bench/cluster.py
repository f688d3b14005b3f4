"""Runs on a Dask cluster. Problems travel with their jobs, so the workers need no shared file system."""

import logging
from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from typing import Any, Self, TextIO
from uuid import uuid4

import distributed

from hflz.bench.contestants import Contestant
from hflz.bench.execution import Attempt, Job
from hflz.bench.results import Run
from hflz.bench.versions import version_of
from hflz_chc.support.source import InputError

_dask: Any = distributed
"""Most of its functions have no types."""

_JOBS_PER_THREAD = 2
"""Enough to keep each worker busy, without all problems in the scheduler's memory at once."""


@lru_cache
def _version(contestant: Contestant, bench: str) -> str:
    """A worker may outlive an upgrade, so its answer is remembered only for one `bench`."""
    return version_of(contestant)


def _execute(job: Job, bench: str) -> Run:
    if (version := _version(job.contestant, bench)) != job.version:
        raise InputError(f"the workers differ in {job.contestant.name}: one has {job.version}, another {version}")
    return Attempt(job).result()


class Cluster:
    def __init__(self, address: str, err: TextIO) -> None:
        self._address, self._bench = address, uuid4().hex
        # Each failure is raised too, and reported in one line. The log would add a traceback.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = _dask.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler: {error}", address) from error
        if not self._threads():
            print("The cluster has no worker yet; waiting for one.", file=err, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()

    def versions(self, contestants: Sequence[Contestant]) -> list[str]:
        return [self._result(self._client.submit(_version, each, self._bench, pure=False)) for each in contestants]

    def run(self, jobs: Iterable[Job]) -> Generator[Run, None, None]:
        """The scheduler gives the jobs of a worker that dies to another."""
        waiting, running = iter(jobs), _dask.as_completed(loop=self._client.loop)
        while True:
            # One job more than the workers can take lets an adaptive cluster grow.
            room = _JOBS_PER_THREAD * sum(self._threads()) + 1
            while running.count() < room and (job := next(waiting, None)) is not None:
                running.add(self._client.submit(_execute, job, self._bench, key=f"hflz-{uuid4().hex}"))
            if running.is_empty():
                return
            for future in running.next_batch():
                yield self._result(future)

    def _threads(self) -> list[int]:
        try:
            return list(self._client.nthreads().values())
        except (OSError, RuntimeError) as error:
            raise self._lost(error) from error

    def _result(self, future: Any) -> Any:
        try:
            return future.result()
        except InputError as error:
            raise InputError(f"on a worker: {error.message}", self._address) from error
        except Exception as error:
            raise self._lost(error) from error

    def _lost(self, error: Exception) -> InputError:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
        return InputError(f"the cluster failed ({cause}); the same command will resume", self._address)
