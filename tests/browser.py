"""A page in headless Chromium, which `.ci/tools/browser.sh` installs."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
_OFFLINE += ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def page_in(scheme="light", width=1200, height=900, scale=1):
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH: run .ci/tools/browser.sh"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)
        viewport = {"width": width, "height": height}
        yield browser.new_page(color_scheme=scheme, viewport=viewport, device_scale_factor=scale)
        browser.close()
