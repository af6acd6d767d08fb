"""Where the pages and scripts under test are."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
