"""Reading and writing models, in a module for each file format.

A format's module has `parse(text)`, and `lines(model)` if it can be written. `parse` gives a
`Model`, or the first `Slices` of a temporal one.
"""

import os
import re
from importlib import import_module
from typing import TYPE_CHECKING

from sumout.formats.source import MOST_BYTES, FilePath, naming, read_text, warn
from sumout.model.checks import check_limit
from sumout.model.errors import ModelError, listing
from sumout.model.model import Model

if TYPE_CHECKING:
    from sumout.model.slices import Slices

_WRITTEN = {
    ".bif": "bif",
    ".bifxml": "xmlbif",
    ".net": "net",
    ".uai": "uai",
    ".xbif": "xmlbif",
    ".xdsl": "xdsl",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
}
_READ = _WRITTEN | {
    ".dne": "dne",
    ".dnet": "dne",
    ".dsc": "dsc",
    ".fg": "fg",
    ".lg": "uai",
    ".oobn": "net",
}

# The first words of each format, after any comments. The atomic group stands for `*+`, which
# early releases of Python 3.11 get wrong.
_OPENING = r"""(?x) (?> (?: \s | (?://|[%\#]|c(?=\s)).* | /\*(?s:.*?)\*/ )* )
    (?: (?P<xdsl> <(?s:.*?)(?<=<)smile\b ) | (?P<xmlbif> < ) | (?P<dne> bnet\b )
      | (?P<dsc> (?:belief|diagnostic)\s+network\b ) | (?P<net> net\b | class\b )
      | (?P<uai> BAYES\b | MARKOV\b ) | (?P<bif> (?:network\b(?s:.*?))?\bvariable\b ) )"""


def read(path: FilePath, encoding: str | None = None, steps: int | None = None) -> Model:
    """The model in a file, whose format is told by its first words or else by its extension."""
    with naming(path):
        text = read_text(path, encoding)
        if not text or text.isspace():
            raise ModelError("the file is empty")
        try:
            parsed = _parse(text, extension_of(path))
        except ModelError as error:
            from sumout.formats.foreign import refusal

            raise ModelError(refusal(extension_of(path), text) or str(error)) from None
        model = _over_time(parsed, steps, path)
    if model.stored_findings:
        warn(
            f"{path} stores findings on {listing(dict(model.stored_findings))}, which are not "
            "applied: give them as evidence, or in Python use net.given(net.stored_findings)"
        )
    return model


def _over_time(parsed: "Model | Slices", steps: int | None, path: FilePath) -> Model:
    if isinstance(parsed, Model):
        if steps is not None:
            warn(f"{path} has no time slices, so steps={steps!r} changes nothing")
        return parsed
    if steps is None and not parsed.steps:
        raise ModelError("the file does not say how many time slices there are: give steps")
    return parsed.unrolled(parsed.steps if steps is None else steps)


def _parse(text: str, extension: str) -> "Model | Slices":
    if text.startswith("network "):
        from sumout.formats import plain_bif

        if model := plain_bif.parse(text):
            return model
    opening = re.match(_OPENING, text[:20_000])
    name = opening.lastgroup if opening else _READ.get(extension)
    if name is None:
        raise ModelError("this is not a BIF, XMLBIF, NET, XDSL, DNE, DSC, UAI or libDAI file")
    parse = import_module(f"sumout.formats.{name}").parse
    return parse(text, logarithms=True) if (name, extension) == ("uai", ".lg") else parse(text)


def write(model: Model, path: FilePath) -> None:
    """Save a model, completely or not at all, in the format that the extension names."""
    import gzip  # Like the next, it is slow to import, and reading does without.

    from sumout.formats.atomic import replacing

    with naming(path):
        _check_holds_diagram(model, name := written_format(path))
        text = "\n".join(import_module(f"sumout.formats.{name}").lines(model)) + "\n"
        try:
            data = text.encode()
        except UnicodeEncodeError as error:
            raise ModelError(f"a name holds {text[error.start]!r}, which is no character") from None
        check_limit(len(data), MOST_BYTES, "bytes for a file that can be loaded again")
        if model.stored_findings:
            warn(f"the stored findings on {listing(dict(model.stored_findings))} are not saved")
        zipped = os.fspath(path).lower().endswith(".gz")
        with replacing(path) as temporary:
            temporary.write_bytes(gzip.compress(data, 6, mtime=0) if zipped else data)


def written_format(path: FilePath) -> str:
    if (name := _WRITTEN.get(extension_of(path))) is None:
        raise ModelError(f"the extension must be one of {listing(_WRITTEN)}, and may add '.gz'")
    return name


def _check_holds_diagram(model: Model, name: str) -> None:
    if model.diagram is None or name == "xdsl":
        return
    if model.diagram.formulas:
        names = listing(each.name for each in model.diagram.formulas if each.expressions)
        raise ModelError(f"only XDSL can hold the expression over utilities in {names}")
    if name != "net":
        raise ModelError(
            f"sumout writes no decisions or utilities in {name.upper()}: "
            "save an influence diagram as .xdsl or .net"
        )


def extension_of(path: FilePath) -> str:
    """In lower case, and without any ".gz"."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]
