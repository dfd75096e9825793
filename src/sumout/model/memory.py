"""Amounts of memory: as users write them, and as the machine allows."""

import os
import re
import sys
from functools import cache
from pathlib import Path

from sumout.model.errors import QueryError

_PREFIXES = ["", "k", "m", "g", "t"]
_SAFE_SHARE = 0.5


def parse_bytes(amount: float | str) -> int:
    """A number of bytes, from a number or from text such as "2GB" or "512 MiB"."""
    match = re.fullmatch(
        r"(\d*\.?\d+(?:e\+?\d\d?)?)\s*(?:([kmgt])(i?))?b?", str(amount).strip().lower()
    )
    if not match or float(match[1]) * _unit(match) < 1:
        raise QueryError(f"memory must be an amount such as '500MB' or '2GB', not {amount!r}")
    return int(float(match[1]) * _unit(match))


def _unit(match: re.Match[str]) -> int:
    return (1024 if match[3] else 1000) ** _PREFIXES.index(match[2] or "")


def bytes_text(count: float) -> str:
    for prefix in _PREFIXES:
        if count < 999.5 or prefix == _PREFIXES[-1]:
            break
        count /= 1000
    return f"{count:.3g} {prefix.upper()}B"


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
