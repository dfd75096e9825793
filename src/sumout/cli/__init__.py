"""The `sumout` command. Results go to standard output, and all else to standard error."""

import os
import sys
import warnings
from typing import NoReturn

from sumout.model.errors import BudgetError, ImpossibleEvidenceError, SumoutError
from sumout.model.tabular import printable

BAD_INPUT, IMPOSSIBLE, OVER_BUDGET = 2, 3, 4
_BROKEN_PIPE = 141  # as if by SIGPIPE


def main() -> None:
    from sumout.cli.app import app

    warnings.showwarning = lambda message, *_, **__: _say("warning", message)
    try:
        try:
            app(prog_name="sumout")
        finally:
            sys.stdout.flush()
    except ImpossibleEvidenceError as error:
        _fail(error, IMPOSSIBLE)
    except BudgetError as error:
        _fail(error, OVER_BUDGET)
    except MemoryError:
        _fail("the machine ran out of memory: give a smaller --memory", OVER_BUDGET)
    except BrokenPipeError:
        _drop_output()
        sys.exit(_BROKEN_PIPE)
    except (SumoutError, OSError, UnicodeEncodeError) as error:
        _drop_output()
        _fail(error, BAD_INPUT)


def _say(kind: str, message: object) -> None:
    print(f"sumout: {kind}: {printable(str(message))}", file=sys.stderr)


def _fail(message: object, status: int) -> NoReturn:
    _say("error", message)
    sys.exit(status)


def _drop_output() -> None:
    """Keep Python from flushing, at exit, output that could not be written."""
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115
