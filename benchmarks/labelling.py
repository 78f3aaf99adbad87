"""Times the sign queue in Chromium, from a key to the frame that shows the next sign.

    python -m benchmarks.labelling http://127.0.0.1:8000

It signs in to a running demo as its expert, and accepts signs there at two a second.
"""

import argparse
import getpass
import json
import shutil
import statistics

from playwright.sync_api import sync_playwright

SIGNS = 60
MS_BETWEEN_KEYS = 500
STOPWATCH = """() => {
    window.waits = [];
    const frame = () => new Promise(requestAnimationFrame);
    document.addEventListener("keydown", async ({ timeStamp }) => {
        do await frame(); while (document.getElementById("sign").hidden);
        waits.push(performance.now() - timeStamp);
    });
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url")
    url, password = parser.parse_args().url.rstrip("/"), getpass.getpass("The demo's password: ")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/labelling/")
        page.get_by_label("Username").fill("demo-expert")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.locator("#sign").wait_for()
        page.evaluate(STOPWATCH)
        for _ in range(SIGNS):
            page.keyboard.press("Enter")
            page.wait_for_timeout(MS_BETWEEN_KEYS)
        page.get_by_text("Saved.").wait_for()
        waits, judged = page.evaluate("waits"), int(page.locator("#judged-count").inner_text())
    median, p95 = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
    print(json.dumps({"judged": judged, "next_sign_ms": {"median": round(median), "p95": round(p95)}}))


if __name__ == "__main__":
    main()
