"""Writes the files that follow from the C headers. Run it as scripts/generate."""
