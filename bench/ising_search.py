"""Time to the best known answers, at the defaults. --data has the instances and best_known.csv."""

import argparse
import csv
import math
import statistics
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Row, gset_edges, instance, main, use_own_binding

use_own_binding()
import libgpu  # noqa: E402
from libgpu import ising  # noqa: E402

# Milliseconds to the best known cut with 99% certainty by discrete bifurcation, tuned for each graph (Goto 2021).
PUBLISHED = {
    "G1": 33.3,
    "G6": 6.3,
    "G11": 3.49,
    "G14": 71_633,
    "G18": 375,
    "G22": 429,
    "G27": 49.9,
    "G32": 3622,
    "G43": 5.86,
    "G48": 0.824,
    "G51": 12_209,
}
PUBLISHED_K2000 = 1300


def best_known(options: argparse.Namespace) -> dict[str, dict[str, str]]:
    with instance(options, "best_known").open() as file:
        return {row["instance"]: row for row in csv.DictReader(file)}


def load(options: argparse.Namespace, name: str) -> tuple[ising.Problem, float]:
    known = best_known(options)[name]
    sense: Any = "maximize" if known["sense"] == "max" else "minimize"
    kind: Any = "qubo" if known["problem"] == "qubo" else "maxcut"
    return ising.Problem.read(instance(options, name), kind=kind, sense=sense), float(known["best_known"])


def time_to_target(options: argparse.Namespace, name: str, context: libgpu.Context, seeds: int, limit: float) -> Row:
    """The 99th percentile of the call's time, by nearest rank. A seed that misses counts as never."""
    problem, best = load(options, name)
    ising.solve(problem, time_limit=0.1, seed=seeds, context=context)  # Loads the kernels.
    times = []
    for seed in range(seeds):
        start = time.perf_counter()
        reached = ising.solve(problem, target=best, time_limit=limit, seed=seed, context=context).target_reached
        times.append(1e3 * (time.perf_counter() - start) if reached else math.inf)
    times.sort()
    note = f"{seeds} seeds on {context.device}; median {statistics.median(times):.3g}, slowest {times[-1]:.4g}"
    return Row(f"{name} to {best:.0f}", "ms", times[math.ceil(0.99 * seeds) - 1], note=note)


def with_mean(rows: Iterator[Row]) -> Iterator[Row]:
    pairs = []
    for row in rows:
        pairs.append((row.libgpu, row.peer or math.nan))
        yield row
    ours, theirs = np.exp(np.log(pairs).mean(axis=0))
    yield Row("Geometric mean", "ms", ours, theirs)


def records(options: argparse.Namespace) -> Iterator[Row]:
    context = libgpu.Context(options.device)

    def beside(name: str, published: float, seeds: int) -> Row:
        row = time_to_target(options, name, context, seeds, limit=5)
        row.peer = published
        return row

    yield beside("K2000", PUBLISHED_K2000, 3 * options.seeds)
    yield from with_mean(beside(name, published, options.seeds) for name, published in PUBLISHED.items())


def large_graphs(options: argparse.Namespace) -> Iterator[Row]:
    """The median of three seeds. A cut above the best known is written to the current folder."""
    context = libgpu.Context(options.device)
    for name in ("G35", "G55", "G63", "G70", "G81"):
        problem, best = load(options, name)
        runs = [ising.solve(problem, time_limit=10, target=best, seed=seed, context=context) for seed in range(3)]
        for found in runs:
            if found.objective > best:
                np.savetxt(f"{name}-{found.objective:.0f}.txt", found.values, fmt="%d")
        note = ", ".join(f"{found.objective:.0f} after {found.seconds_to_best:.2g} s" for found in runs)
        gap = 100 * (1 - statistics.median(found.objective for found in runs) / best)
        yield Row(f"{name} within 10 s", "% under the best known", gap, note=f"{note}; the best known is {best:.0f}")


def families(options: argparse.Namespace) -> Iterator[Row]:
    """Each line of families.tsv names a graph in --data, with MQLib's best cut in 20 s and the best found before."""
    on_cpu = options.device == "cpu"
    context, limit = libgpu.Context(options.device, threads=1 if on_cpu else None), 2 if on_cpu else 1
    with instance(options, "families.tsv").open() as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    seeds = range(1000, 1005)
    for line in lines:
        problem = ising.Problem.read(instance(options, line["family"]), kind="maxcut")
        ising.solve(problem, time_limit=0.1, context=context)  # Loads the kernels.
        cuts = [ising.solve(problem, time_limit=limit, seed=seed, context=context).objective for seed in seeds]
        peer, best = int(line["mqlib_20_s"]), int(line["best_found"])
        to_peer, to_best = (sum(cut >= goal for cut in cuts) for goal in (peer, best))
        note = f"of {len(cuts)} seeds, {to_peer} reach MQLib's and {to_best} the earlier best of {best:,}"
        yield Row(f"`{line['family']}` in {limit} s", "cut, median", statistics.median(cuts), peer, note)


def qubos(options: argparse.Namespace) -> Iterator[Row]:
    context = libgpu.Context(options.device, threads=options.threads)
    for name, known in best_known(options).items():
        if known["problem"] == "qubo":
            yield time_to_target(options, name, context, options.seeds, limit=5)
    # One city is fixed, and a tour has each of the others at one place.
    problem = ising.Problem.read(instance(options, "TSP48cities"))
    tours = [ising.solve(problem, seed=seed, context=context) for seed in range(3)]
    grids = [tour.values.reshape(47, 47) for tour in tours]
    feasible = sum(bool((grid.sum(0) == 1).all() and (grid.sum(1) == 1).all()) for grid in grids)
    note = ", ".join(f"{tour.objective:.0f} in {tour.seconds:.2g} s" for tour in tours)
    yield Row("TSP48cities, no limit given", f"feasible tours of {len(tours)}", feasible, note=note)


def annealer_time(options: argparse.Namespace, name: str, best: float) -> tuple[float, str]:
    """Milliseconds to 99% certainty at the best of a ladder of sweep counts, each tried for the same time."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    _, edges = gset_edges(instance(options, name))
    model = dimod.BinaryQuadraticModel.from_ising({}, {(i, j): weight for i, j, weight in edges})
    energy = sum(weight for _, _, weight in edges) - 2 * best
    outcomes = []
    for sweeps in (300, 1000, 3000, 10_000, 30_000, 100_000):
        hits, reads, seconds = 0, 0, 0.0
        while seconds < 30 and hits < 30:
            samples = SimulatedAnnealingSampler().sample(
                model, num_sweeps=sweeps, num_reads=max(1, 30_000 // sweeps), seed=reads
            )
            seconds += samples.info["timing"]["sampling_ns"] / 1e9
            hits += int((samples.record.energy <= energy).sum())
            reads += len(samples)
        # With no hit, one is granted, which can only flatter the peer.
        runs = max(1.0, math.log(0.01) / math.log1p(-min(max(hits, 1) / reads, 0.99)))
        outcomes.append((1e3 * seconds / reads * runs, f"{sweeps:,} sweeps, {hits} hits in {reads} reads"))
        if hits >= 10 and outcomes[-1][0] > 1.5 * min(outcomes)[0]:
            break
    return min(outcomes)


def cpu_annealer(options: argparse.Namespace) -> Iterator[Row]:
    context = libgpu.Context("cpu", threads=1)

    def beside(name: str) -> Row:
        row = time_to_target(options, name, context, options.seeds // (4 if name == "G22" else 1), limit=120)
        row.peer, how = annealer_time(options, name, float(best_known(options)[name]["best_known"]))
        row.note += f"; dwave-samplers at {how}"
        return row

    return with_mean(map(beside, ("G1", "G6", "G11", "G22", "G27", "G43")))


def time_limits(options: argparse.Namespace) -> Iterator[Row]:
    context = libgpu.Context(options.device, threads=options.threads)
    sizes: list[tuple[Any, int, int | None]] = [
        ("maxcut", 1000, None),
        ("qubo", 10_000, None),
        ("qubo", 2000, 1000),
        ("torus", 90_000, None),
        ("complete", 2000, None),
        ("gaussian", 2000, None),
    ]
    for family, size, degree in sizes:
        problem = ising.Problem.generate(family, size, degree=degree)
        ising.solve(problem, time_limit=0.1, context=context)
        errors = []
        for limit in (0.05, 0.2, 1):
            start = time.perf_counter()
            ising.solve(problem, time_limit=limit, context=context)
            errors.append((time.perf_counter() - start - limit, limit))
        worst = max(abs(error) / max(0.02, 0.05 * limit) for error, limit in errors)
        note = ", ".join(f"{1e3 * error:+.1f} ms at {limit} s" for error, limit in errors)
        yield Row(f"Time limits, {family}, {size:,} variables", "of the 5% or 20 ms allowed", worst, note=note)


if __name__ == "__main__":
    parts = (records, large_graphs, families, qubos, cpu_annealer, time_limits)
    main(__doc__, {part.__name__.replace("_", "-"): part for part in parts})
