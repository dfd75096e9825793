"""Reading and writing models, in a module for each file format."""

import gzip
from importlib import import_module
from os import PathLike
from pathlib import Path

from sumout.model.model import Model


def read(path: str | PathLike[str]) -> Model:
    """The model in a file."""
    path = Path(path)
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    suffix = Path(path.name.removesuffix(".gz")).suffix
    return import_module(f"sumout.formats{suffix}").parse(text)
