"""Gives exported classes and functions their public names."""

import sys


def publish(package: str) -> None:
    """Tracebacks, help and pickles then name the package, and not a private module that may move."""
    members = vars(sys.modules[package])
    for name in members["__all__"]:
        if name in members and callable(members[name]):
            members[name].__module__ = package
