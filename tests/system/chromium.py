"""The system's own Chromium, kept off the network."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=PROGRAM, args=QUIET)
        with closing(launched) as browser:
            yield browser
