"""Writing a file completely or not at all."""

import errno
import os
import re
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
_MOST_LINKS = 40
_OWNER_ONLY, _AS_THE_UMASK_ALLOWS = 0o600, 0o666
_unfinished: set[Path] = set()  # the temporary files and folders that are in use
if hasattr(os, "register_at_fork"):  # A worker that is terminated must not remove its parent's.
    os.register_at_fork(after_in_child=_unfinished.clear)


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that replaces `path` if the block succeeds, or the stream that `path` stands for."""
    if stream := _open_stream(path):
        with stream:
            yield stream
    else:
        with replacing(path) as temporary, temporary.open("wb") as file:
            yield file


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path with the same extension, which replaces `path` if the block succeeds.

    A link is followed and permissions are kept. A device or a pipe is written to directly, and an
    open stream such as /dev/stdout is added to.
    """
    if stream := _open_stream(path):
        with stream, scratch_folder() as folder:
            yield (temporary := folder / Path(path).name)
            stream.write(temporary.read_bytes())
    elif os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)
    else:
        with _beside(path) as temporary:
            yield temporary


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that is removed even if the process is terminated."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, _removed_on_termination(Path(folder)):
        yield Path(folder)


def _open_stream(path: str | os.PathLike[str]) -> BinaryIO | None:
    """The stream behind /dev/stdout or /dev/fd/3. Opening its path anew would empty its file."""
    place = os.path.abspath(path)
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(place))
        place = os.path.join(folder, os.path.basename(place))
        if (found := _DESCRIPTOR.fullmatch(place)) and os.path.exists(place):
            if found["process"] in (None, str(os.getpid())):
                return open(int(found["number"]), "wb", closefd=False)
            return open(place, "ab")
        if not os.path.islink(place):
            break
        place = os.path.join(folder, os.readlink(place))
    return None


@contextmanager
def _beside(path: str | os.PathLike[str]) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):  # Renaming would ignore that.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    temporary = target.with_name(f".{os.urandom(6).hex()}{''.join(Path(path).suffixes[-2:])}")
    try:
        with _removed_on_termination(temporary):
            temporary.touch(_OWNER_ONLY if target.exists() else _AS_THE_UMASK_ALLOWS, False)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                _copy_permissions(target, temporary)
            temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        if os.path.exists(temporary):
            temporary.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # Only members may give a file to a group, and only root to a user.
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    mode = stat.S_IMODE(status.st_mode)
    if new.stat().st_gid != status.st_gid:  # Another group gets only what everyone had.
        mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    new.chmod(mode)


@contextmanager
def _removed_on_termination(path: Path) -> Iterator[None]:
    """SIGTERM and SIGHUP skip `finally`, so remove the path before they take their course."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may_handle = threading.current_thread() is threading.main_thread()
    fatal = [each for each in numbers if may_handle and signal.getsignal(each) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, _terminate)
    _unfinished.add(path)
    try:
        yield
    finally:
        _unfinished.discard(path)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _terminate(number: int, _: object) -> None:
    from shutil import rmtree

    for path in list(_unfinished):
        if path.is_dir():
            rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
