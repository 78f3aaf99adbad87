"""Steps that the browser tests share."""

import os

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from pyotp import TOTP

from tests.builders import PASSWORD
from tests.journeys.live import ROOT

# By username. A test signs in faster than an app changes its code, so later sign-ins use these.
recovery_codes = {}


def sign_in(page, site, username, password=PASSWORD):
    page.goto(f"{site.url}/account/sign-in/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    code = page.get_by_label("Code", exact=True)
    page.wait_for_url(lambda url: not url.endswith("/sign-in/"))
    if page.url.endswith("/sign-in/code/"):
        key = page.locator("#key").all_inner_texts()
        code.fill(TOTP(key[0].replace(" ", "")).now() if key else recovery_codes[username].pop())
        page.get_by_role("button", name="Continue").click()
        if key:
            expect(page.locator("#recovery-codes")).to_be_visible()
            recovery_codes[username] = page.locator("#recovery-codes li").all_inner_texts()
            page.get_by_role("link", name="I have kept them").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def assert_accessible(page):
    standards = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
    # Describing every element that passed would take longer than checking it.
    results = Axe().run(page, options={"runOnly": standards, "resultTypes": ["violations"]})
    assert results.violations_count == 0, results.generate_report()


def picture(page, name, **options):
    """With MINDCHART_PICTURES=1, renews the screenshot of that name in the docs."""
    if os.environ.get("MINDCHART_PICTURES"):
        hidden = ".toasts, .news { display: none }"
        page.screenshot(path=ROOT / "docs" / "pictures" / f"{name}.png", style=hidden, **options)
