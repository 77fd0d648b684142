"""A real browser for the tests of our pages, and axe-core to audit them."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

PHONE, PROJECTOR = {"width": 360, "height": 740}, {"width": 1920, "height": 1080}


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("There is no Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking", "--disable-gpu"]
        )


@contextmanager
def watched_page(browser, origin="file:", viewport=PHONE, **options):
    with browser.new_page(viewport=viewport, **options) as page, watching(page, origin):
        yield page


@contextmanager
def watching(page, origin="file:"):
    """The page must run without an error, ask nothing of anyone but `origin`, and fit."""
    page.set_default_timeout(120_000)
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("console", lambda said: _is_harmless(said) or trouble.append(said.text))
    page.on("request", lambda asked: asked.url.startswith(origin) or trouble.append(asked.url))
    yield
    assert not trouble, trouble
    assert fits(page)


def _is_harmless(said):
    """Advice, or a request that failed, as one does when a test kills its server."""
    return said.type not in ("warning", "error") or "Failed to load" in said.text


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@cache
def _axe():
    if npm := shutil.which("npm"):
        root = subprocess.run([npm, "root", "--global"], capture_output=True, text=True).stdout
        if (script := Path(root.strip(), "axe-core", "axe.min.js")).exists():
            return script.read_text(encoding="utf-8")
    pytest.skip("axe-core is missing: npm install --global axe-core")


def violations(page):
    """What axe-core finds wrong with the page as it stands, by rule."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_axe() + ";0")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((r) => r.violations)")
    return {rule["id"]: [node["html"] for node in rule["nodes"][:3]] for rule in found}
