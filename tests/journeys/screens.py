"""Steps that the browser tests share."""

import os

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.builders import PASSWORD
from tests.journeys.live import ROOT


def sign_in(page, site, username, password=PASSWORD):
    page.goto(f"{site.url}/account/sign-in/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def assert_accessible(page):
    results = Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]})
    assert results.violations_count == 0, results.generate_report()


def picture(page, name, **options):
    """With MINDCHART_PICTURES=1, renews the screenshot of that name in the docs."""
    if os.environ.get("MINDCHART_PICTURES"):
        hidden = ".toasts, .news { display: none }"
        page.screenshot(path=ROOT / "docs" / "pictures" / f"{name}.png", style=hidden, **options)
