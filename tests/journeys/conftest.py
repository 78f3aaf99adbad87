import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.journeys.live import Site

# Generous, since tests check what happens and benchmarks check how fast.
expect.set_options(timeout=30_000)


# Not for the session: while Playwright's event loop runs, Django refuses queries in this process.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "Install Chromium to run the browser tests."
            )
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(chromium):
    """A tab that fails its test on any script error or request to another host."""
    problems = []
    with chromium.new_context(viewport={"width": 1360, "height": 860}) as context:
        context.on("weberror", lambda error: problems.append(error.error.message))
        context.on(
            "request", lambda each: each.url.startswith("http://127.0.0.1") or problems.append(each.url)
        )
        yield context.new_page()
    assert problems == []


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site
