"""Whole runs of gpucli on tiny inputs: the default device beside `--device cpu`. Usage: small_jobs.py default-device"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, gpucli, main

TURNS = 7
PLAN = "Maximize\n 3 a + 2 b\nSubject To\n room: 2 a + b <= 7\nBounds\n b <= 4\nGeneral\n a b\nEnd\n"
SECRET = "Wkh ehvw zdb wr nhhs d vhfuhw lv wr whoo qrergb, zkdwhyhu wkhb pdb vdb, wkdw brx nqrz rqh."


def jobs_in(folder: Path) -> dict[str, list[object]]:
    graph, plan, matrix, table, model, secret = (
        folder / name for name in ("graph.txt", "plan.lp", "a.npy", "table.csv", "model.safetensors", "secret.txt")
    )
    values = np.random.default_rng(0).standard_normal((64, 64), np.float32)
    gpucli("ising", "generate", "maxcut", "--size", 60, "--out", graph)
    plan.write_text(PLAN)
    np.save(matrix, values)
    table.write_text("x,y,label\n" + "".join(f"{x},{y},{'up' if y > x else 'down'}\n" for x, y in values[:, :2]))
    secret.write_text(SECRET)
    return {
        "Max-Cut of 60 vertices": ["ising", "solve", graph],
        "An LP file of two integers": ["optimize", "solve", plan],
        "A product of 64 × 64": ["gemm", "multiply", matrix, matrix],
        "A softmax of 64 × 64": ["tensor", "apply", "softmax", matrix],
        "Training on 64 rows": ["mlp", "train", table, "--out", model],
        "Predicting 64 rows": ["mlp", "predict", model, table],
        "A Caesar cipher": ["cipher", "solve", secret],
    }


def default_device(_: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for title, command in jobs_in(Path(folder)).items():
            times: dict[str, list[float]] = {"auto": [], "cpu": [], "cuda": []}
            for device in ["auto", "cpu"] * TURNS + ["cuda"]:
                start = time.perf_counter()
                gpucli(*command, "--device", device)
                times[device].append(1e3 * (time.perf_counter() - start))
            default, cpu, cuda = map(statistics.median, times.values())
            yield Row(title, "ms", default, cpu, f"{cuda:,.0f} ms with `--device cuda`")


if __name__ == "__main__":
    main(__doc__, {"default-device": default_device})
