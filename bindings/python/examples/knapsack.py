"""Packs the most valuable load that a knapsack can carry."""

import numpy as np

from libgpu import ising

NAMES = ["tent", "stove", "camera", "rope", "water", "book", "radio", "food"]
VALUES = np.array([60, 35, 42, 18, 30, 9, 25, 28])
WEIGHTS = np.array([21, 11, 13, 7, 9, 4, 10, 8])
STOCK = np.array([1, 1, 1, 2, 3, 2, 1, 3])
CAPACITY = 50


def pack() -> tuple[list[int], float]:
    """How many of each item to take, and their value."""
    model = ising.Model("maximize")
    taken = model.add_variables(len(NAMES), upper=STOCK)
    model.add_objective(VALUES @ taken)
    model.add_constraint(WEIGHTS @ taken <= CAPACITY)
    best = model.solve()
    if not best.feasible:
        raise SystemExit("no load fits")
    return best[taken].tolist(), best.objective


if __name__ == "__main__":
    counts, value = pack()
    for name, count in zip(NAMES, counts, strict=True):
        if count:
            print(f"{count} x {name}")
    print(f"value {value:g}, weight {WEIGHTS @ counts} of {CAPACITY}")
