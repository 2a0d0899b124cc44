"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


def _quotas(root: Path) -> Iterator[float]:
    """Yield the limits, in cores, of this process's control group and of those above it, in cgroup v1 and v2."""
    for line in (root / "proc/self/cgroup").read_text(errors="replace").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        # A container may see its own group mounted as the root, under a name that it has only on the host.
        path = PurePosixPath(group.lstrip("/"))
        for folder in (path, *path.parents):
            with suppress(OSError, ValueError, ZeroDivisionError):  # no limit is "max" in v2, and -1 in v1
                files = (root / "sys/fs/cgroup" / controllers / folder / name for name in names)
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    yield quota / period


@cache
def cpu_quota(root: Path = Path("/")) -> int | None:
    """Return a container's limit on processor time, rounded up to whole cores, or None if there is none."""
    try:
        return math.ceil(min(_quotas(root)))
    except (OSError, ValueError):
        return None


def usable_cores() -> int:
    cores = (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
    return min(cores, cpu_quota() or cores)
