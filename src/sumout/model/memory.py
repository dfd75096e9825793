"""How much memory this process may really use."""

import os
import sys
from contextlib import suppress
from functools import cache
from itertools import accumulate

_SAFE_SHARE = 0.5


@cache
def default_memory() -> int:
    """Half of what the machine, the container and the process's own limits allow."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total * _SAFE_SHARE)
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return int(min([installed, *_container_limits(), *_process_limits()]) * _SAFE_SHARE)


def _container_limits(groups: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> list[int]:
    """The limits of this process's control groups and their ancestors, in either version."""
    files = []
    for line in _text(groups).splitlines():
        _, controllers, path = line.split(":", 2)
        for folder in accumulate(path.split("/"), lambda above, name: f"{above}/{name}"):
            if not controllers:
                files.append(f"{root}{folder}/memory.max")
            elif "memory" in controllers.split(","):
                files.append(f"{root}/memory{folder}/memory.limit_in_bytes")
    return [int(text) for text in map(_text, files) if text.isdigit()]


def _process_limits() -> list[int]:
    """What is left under `ulimit -v` and `ulimit -d`."""
    import resource

    used = int(_text("/proc/self/statm").partition(" ")[0] or 0) * resource.getpagesize()
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return [max(limit - used, limit // 8) for limit in limits if limit != resource.RLIM_INFINITY]


def _text(path: str) -> str:
    """A file of the kernel's, which is empty on systems that do not offer it."""
    with suppress(OSError), open(path) as file:
        return file.read().strip()
    return ""
