"""A real server on a free port, a headless browser, and the commands that the page writes."""

import contextlib
import json
import shlex
import shutil
import subprocess
import sys
from threading import Thread

from sumout.view.server import Viewer

_OFFLINE = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
_OFFLINE += " --disable-component-update --disable-sync"


@contextlib.contextmanager
def served(network, port=0, **options):
    """The address of the network's page."""
    viewer = Viewer(network, port, **options)
    thread = Thread(target=viewer.serve)
    thread.start()
    try:
        yield viewer.address
    finally:
        viewer.stop()
        thread.join()


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        with playwright.chromium.launch(executable_path=path, args=_OFFLINE.split()) as browser:
            yield browser


def printed_by(command):
    program, name, *arguments = shlex.split(command)
    words = [sys.executable, "-m", program, name, "--json", *arguments]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
