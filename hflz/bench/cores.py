"""Cores of its own for each run, even among several benches or Dask workers on one machine."""

import fcntl
import os
import tempfile
from pathlib import Path

from hflz_chc.support.source import InputError

CAN_PIN = hasattr(os, "sched_setaffinity")


def usable() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if CAN_PIN else list(range(os.cpu_count() or 1))


def _siblings(cpu: int) -> str:
    path = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return path.read_text() if path.exists() else str(cpu)


def slots(cores: int) -> list[list[int]]:
    """The sets of CPUs on which runs can go side by side. Two hyperthreads of one core would slow each other."""
    cpus = usable()
    if cores > len(cpus):
        raise InputError(f"a run needs {cores} cores, but only {len(cpus)} can be used here; lower --cores")
    if not CAN_PIN:
        return [cpus]
    whole = sorted({_siblings(cpu): cpu for cpu in reversed(cpus)}.values())
    if cores > len(whole):
        return [[*whole, *[cpu for cpu in cpus if cpu not in whole]][:cores]]
    return [whole[start : start + cores] for start in range(0, len(whole) - cores + 1, cores)]


def claim(candidates: list[list[int]]) -> list[int] | None:
    """A slot that no other run uses, or `None`. It stays claimed until this process ends."""
    for slot in candidates:
        locks = []
        try:
            for cpu in slot:
                path = os.path.join(tempfile.gettempdir(), f"hflz-bench-{os.getuid()}-cpu-{cpu}.lock")
                locks.append(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600))
                fcntl.flock(locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            for lock in locks:
                os.close(lock)
        else:
            return slot
    return None
