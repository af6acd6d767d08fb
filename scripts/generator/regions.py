"""Rewrites the generated regions of a hand-written file.

A region is the lines between two marker lines, each a comment in the file's own syntax:

    // Begin generated: NAME
    // End generated: NAME
"""

import re
from pathlib import Path


def fill_regions(path: Path, regions: dict[str, str]) -> str:
    """Returns the file's text with the lines of each named region replaced. Each content ends with a newline."""
    text = path.read_text()
    for name, content in regions.items():
        marker = rf"generated: {re.escape(name)}[^\w\n]*\n"
        found = list(re.finditer(rf"Begin {marker}(.*?)^[^\n]*End {marker}", text, re.DOTALL | re.MULTILINE))
        if len(found) != 1:
            raise SystemExit(f"{path} must have one region from 'Begin generated: {name}' to 'End generated: {name}'")
        text = text[: found[0].start(1)] + content + text[found[0].end(1) :]
    return text
