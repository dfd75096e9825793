"""What a program is compiled for."""

from typing import NamedTuple

from sumout.model.arrays import Scope

LANES = 8
"""Cases that a program for many runs side by side."""


class Request(NamedTuple):
    inputs: Scope  # the variables that may have findings
    targets: Scope = ()
    maximised: Scope = ()
    kept: Scope = ()
    many_cases: bool = False
