"""How much memory this process may really use."""

import os
import sys
from functools import cache
from pathlib import Path

_SAFE_SHARE = 0.5


@cache
def default_memory() -> int:
    """Half of what the machine, the container and the process's own limits allow."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total * _SAFE_SHARE)
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return int(min([installed, *_container_limits(), *_process_limits()]) * _SAFE_SHARE)


def _container_limits(
    groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> list[int]:
    """The limits of this process's control groups and their ancestors, in either version."""
    files = []
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:
                files.append(root / folder / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(root / "memory" / folder / "memory.limit_in_bytes")
    texts = [file.read_text().strip() for file in files if file.exists()]
    return [int(text) for text in texts if text.isdigit()]


def _process_limits() -> list[int]:
    """What is left under `ulimit -v` and `ulimit -d`."""
    import resource

    pages = Path("/proc/self/statm")
    used = int(pages.read_text().split()[0]) * resource.getpagesize() if pages.exists() else 0
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return [max(limit - used, limit // 8) for limit in limits if limit != resource.RLIM_INFINITY]
