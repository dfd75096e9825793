import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder that holds corpus/ and answers/, which are not part of the repository."""
    folder = os.environ.get("SUMOUT_CORPUS")
    if not folder:
        pytest.skip("set SUMOUT_CORPUS to the folder that holds corpus/ and answers/")
    return Path(folder)
