"""Shares ten lots among assets, for the best return less risk, holding few assets and not too much of one sector."""

import numpy as np

from libgpu import ising

NAMES = ["chips", "software", "oil", "wind", "banks", "bonds"]
RETURNS = np.array([0.14, 0.12, 0.08, 0.09, 0.07, 0.03])
VOLATILITIES = np.array([0.32, 0.26, 0.22, 0.27, 0.18, 0.05])
SECTORS = np.array([[1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0], [0, 0, 0, 0, 1, 1]])
CORRELATIONS = 0.2 + 0.4 * SECTORS.T @ SECTORS + 0.4 * np.eye(len(NAMES))
COVARIANCE = CORRELATIONS * np.outer(VOLATILITIES, VOLATILITIES)
LOTS, MOST_IN_A_SECTOR, MOST_ASSETS, RISK_AVERSION = 10, 5, 3, 1.5


def invest() -> tuple[list[int], float]:
    """The lots of each asset, and their return less risk."""
    model = ising.Model("maximize")
    lots = model.add_variables(len(NAMES), upper=MOST_IN_A_SECTOR)
    held = model.add_variables(len(NAMES))
    shares = lots / LOTS
    model.add_objective(RETURNS @ shares - RISK_AVERSION * (shares @ COVARIANCE @ shares))
    model.add_constraint(lots.sum() == LOTS)
    model.add_constraint(SECTORS @ lots <= MOST_IN_A_SECTOR)
    model.add_constraint(lots <= MOST_IN_A_SECTOR * held)
    model.add_constraint(held.sum() <= MOST_ASSETS)
    best = model.solve()
    if not best.feasible:
        raise SystemExit("no portfolio keeps the rules")
    return best[lots].tolist(), best.objective


if __name__ == "__main__":
    counts, utility = invest()
    for name, count in zip(NAMES, counts, strict=True):
        if count:
            print(f"{count / LOTS:4.0%} {name}")
    print(f"return less risk {utility:.2%}")
