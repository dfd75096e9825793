"""The `sumout` command. Results go to standard output, and all else to standard error."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import NoReturn

import click

from sumout.cli.app import run
from sumout.model.errors import BudgetError, ImpossibleEvidenceError, SumoutError
from sumout.model.tabular import printable, text_table

BAD_INPUT, IMPOSSIBLE, OVER_BUDGET = 2, 3, 4
_INTERRUPTED, _BROKEN_PIPE = 130, 141  # as if by SIGINT and SIGPIPE


def main() -> None:
    atexit.register(gc.freeze)  # spares Python a last search for garbage, which takes 10 to 20 ms
    _allow_any_character()
    warnings.showwarning = lambda message, *_, **__: _say("warning", message)
    try:
        try:
            run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except ImpossibleEvidenceError as error:
        _fail(error, IMPOSSIBLE)
    except BudgetError as error:
        if error.best:
            print(
                text_table(["variable", "best so far"], error.best.states.items()), file=sys.stderr
            )
        _fail(error, OVER_BUDGET)
    except MemoryError:
        _fail("the machine ran out of memory: give a smaller --memory", OVER_BUDGET)
    except BrokenPipeError:
        _drop_output()
        sys.exit(_BROKEN_PIPE)
    except (SumoutError, OSError, UnicodeEncodeError) as error:
        _drop_output()
        _fail(error, BAD_INPUT)
    sys.exit(0)


def _allow_any_character() -> None:
    """Files and pipes get UTF-8. A terminal gets an escape for what it cannot show."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _say(kind: str, message: object) -> None:
    print(f"sumout: {kind}: {printable(str(message))}", file=sys.stderr)


def _fail(message: object, status: int) -> NoReturn:
    _say("error", message)
    sys.exit(status)


def _drop_output() -> None:
    """Keep Python from flushing, at exit, output that could not be written."""
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115
