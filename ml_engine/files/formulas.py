"""Keeping text from being run by the spreadsheet that opens it."""

import re

# A spreadsheet set to semicolons or tabs ignores our quoting, so a cell can also begin inside a value.
# The last four signs are the full-width ones.
FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=(?:"|[^\S\t\r\n])*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


def defused(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet could run as a formula."""
    return FORMULA.sub("'", text)
