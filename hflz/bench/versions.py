"""Record the versions of the contestants, and the kind of machine. Nothing here names a host, a user or a folder."""

import os
import platform
import subprocess
from hashlib import file_digest, sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import psutil

from hflz.bench.contestants import Contestant
from hflz.version import VERSION
from hflz_chc.support.source import InputError

_DIGITS = 12
_SECONDS_TO_ANSWER = 60


def version_of(contestant: Contestant) -> str:
    """An unknown command is never asked for its version, since it might take the option for something else."""
    if contestant.is_hflz:
        return f"hflz {VERSION} (source {_source_digest()}), Z3 {metadata.version('z3-solver')}"
    program = contestant.program()
    if contestant.preset is None:
        with open(program, "rb") as file:
            return f"sha256 {file_digest(file, 'sha256').hexdigest()[:_DIGITS]}"
    command = [program, contestant.preset.version_option]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot ask {contestant.name} for its version: {error}") from error
    return (done.stdout or done.stderr).decode(errors="replace").strip().partition("\n")[0].strip()


def _source_digest() -> str:
    """A researcher changes hflz or a plug-in far more often than its version number."""
    entries = [entry for group in ("hflz.frontends", "hflz.backends") for entry in metadata.entry_points(group=group)]
    digest = sha256()
    for package in sorted({"hflz", "hflz_chc", *[entry.module.partition(".")[0] for entry in entries]}):
        if (spec := find_spec(package)) is not None and spec.origin:
            origin = Path(spec.origin)
            for path in sorted(origin.parent.rglob("*")) if spec.submodule_search_locations else [origin]:
                if path.suffix in (".py", ".ml") and path.parent != Path(__file__).parent:
                    digest.update(path.read_bytes())
    return digest.hexdigest()[:_DIGITS]


def machine() -> str:
    memory = psutil.virtual_memory().total / (1 << 30)
    system = f"{platform.system()} {platform.release().partition('-')[0]} {platform.machine()}"
    return f"{_processor()}, {os.cpu_count()} CPUs, {memory:.0f} GB, {system}, Python {platform.python_version()}"


def _processor() -> str:
    facts = Path("/proc/cpuinfo")
    lines = facts.read_text(errors="replace").splitlines() if facts.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return models[0] if models else platform.processor() or "unknown processor"
