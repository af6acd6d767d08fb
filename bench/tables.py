"""`mlp train` with no flags beside CatBoost, and one row's prediction beside PyTorch.

--data is a folder with `sms_spam.csv.gz` and with `suite.tsv`, whose columns are `file`, `label` (a name, or a number
where there is no header), `task` and `identifiers` (columns that are kept from CatBoost). Where CatBoost is not
installed, libgpu's figures stand alone.
"""

import argparse
import csv
import functools
import importlib.util
import statistics
import tempfile
import time
import timeit
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, gpucli, instance, main, use_own_binding
from numpy.typing import ArrayLike

FEW_ROWS = 2000  # A smaller table is split three times.


@dataclass
class Table:
    name: str
    frame: pd.DataFrame
    label: str
    is_regression: bool
    identifiers: tuple[str, ...] = ()

    def splits(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        for seed in range(3 if len(self.frame) < FEW_ROWS else 1):
            is_test = np.random.default_rng(seed).permutation(len(self.frame)) < len(self.frame) // 4
            yield self.frame[~is_test], self.frame[is_test]

    def error(self, test: pd.DataFrame, answers: ArrayLike) -> float:
        right = test[self.label].to_numpy()
        if self.is_regression:
            return float(100 * np.mean((np.array(answers, float) - right) ** 2) / right.var())
        return float(100 * np.mean(np.array(answers).astype(str) != right.astype(str)))


def suite_of(options: argparse.Namespace) -> Iterator[Table]:
    for entry in csv.DictReader(instance(options, "suite.tsv").read_text().splitlines(), delimiter="\t"):
        has_header = not entry["label"].isdigit()
        frame = pd.read_csv(
            instance(options, entry["file"]),
            header=0 if has_header else None,
            na_values=["?", " "],
            skipinitialspace=True,
        )
        prefix = "" if has_header else "column "
        identifiers = tuple(filter(None, entry["identifiers"].split(",")))
        name, is_regression = entry["file"].split(".")[0], entry["task"] == "regression"
        yield Table(name, frame.add_prefix(prefix), prefix + entry["label"], is_regression, identifiers)


def ours(table: Table, train: pd.DataFrame, test: pd.DataFrame, options: argparse.Namespace) -> tuple[float, float]:
    """The error, and the seconds of the two processes that train and predict."""
    common = "--device", options.device, "--threads", options.threads
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.to_csv(folder / "train.csv", index=False)
        test.drop(columns=table.label).to_csv(folder / "test.csv", index=False)
        start = time.perf_counter()
        gpucli("mlp", "train", folder / "train.csv", "--label-column", table.label, "--out", folder / "model", *common)
        answers = gpucli("mlp", "predict", folder / "model", folder / "test.csv", *common)["predictions"]
        return table.error(test, answers), time.perf_counter() - start


def catboost(table: Table, train: pd.DataFrame, test: pd.DataFrame, options: argparse.Namespace) -> tuple[float, float]:
    from catboost import CatBoostClassifier, CatBoostRegressor

    features = [part.drop(columns=[table.label, *table.identifiers]) for part in (train, test)]
    words = list(features[0].select_dtypes(exclude="number"))
    features = [part.assign(**{name: part[name].fillna("missing").astype(str) for name in words}) for part in features]
    kind = CatBoostRegressor if table.is_regression else CatBoostClassifier
    model = kind(cat_features=words, verbose=False, allow_writing_files=False, thread_count=options.threads)
    start = time.perf_counter()
    answers = np.ravel(model.fit(features[0], train[table.label]).predict(features[1]))
    return table.error(test, answers), time.perf_counter() - start


def compare(tables: Iterator[Table], what: str, options: argparse.Namespace) -> Iterator[Row]:
    learners = [ours, catboost] if importlib.util.find_spec("catboost") else [ours]

    def row(name: str, unit: str, figures: Iterable[float], note: str) -> Row:
        own, *peer = map(float, figures)
        return Row(name, unit, own, peer[0] if peer else None, note)

    results = {}
    for table in tables:
        runs = [[run(table, *split, options) for run in learners] for split in table.splits()]
        errors, seconds = results[table.name] = np.mean(runs, 0).T
        unit = "% unexplained" if table.is_regression else "% wrong"
        times = " against ".join(f"{each:.2f}{' s' * (i == 0)}" for i, each in enumerate(seconds))
        yield row(f"`{table.name}`", unit, errors, f"{len(table.frame):,} rows; {times}")
    count = len(results)
    errors, seconds = np.sum(list(results.values()), 0)
    scores = " and ".join(f"{100 - error / count:.2f}" for error in errors)
    yield row(
        f"Mean of {count} {what}", "%", errors / count, f"{'scores' if errors[1:].size else 'a score'} of {scores}"
    )
    yield row(f"Time for {count} {what}", "s", seconds, f"{options.threads} threads")
    slowest = max(results, key=lambda name: results[name][1, 0])
    yield row(f"Slowest of {count} {what}", "s", results[slowest][1, :1], f"`{slowest}`")


def suite(options: argparse.Namespace) -> Iterator[Row]:
    return compare(suite_of(options), "tables", options)


def others(options: argparse.Namespace) -> Iterator[Row]:
    """Tables that come with scikit-learn, or that it generates."""
    from sklearn import datasets

    made = {
        "breast_cancer": (datasets.load_breast_cancer(return_X_y=True), False),
        "wine": (datasets.load_wine(return_X_y=True), False),
        "digits": (datasets.load_digits(return_X_y=True), False),
        "diabetes": (datasets.load_diabetes(return_X_y=True), True),
        "friedman1": (datasets.make_friedman1(3000, 30, noise=1, random_state=0), True),
        "hastie": (datasets.make_hastie_10_2(6000, random_state=0), False),
        "clusters": (
            datasets.make_classification(100_000, 40, n_informative=12, n_clusters_per_class=8, random_state=0),
            False,
        ),
    }
    tables = (
        Table(
            name,
            pd.DataFrame(x).add_prefix("x").assign(outcome=y if is_regression else y.astype(int)),
            "outcome",
            is_regression,
        )
        for name, ((x, y), is_regression) in made.items()
    )
    return compare(tables, "other tables", options)


def messy(options: argparse.Namespace) -> Iterator[Row]:
    spam = Table("sms_spam", pd.read_csv(instance(options, "sms_spam")), "type", False)
    error, seconds = ours(spam, *next(spam.splits()), options)
    yield Row("`sms_spam`, free text", "% wrong", error, note=f"{seconds:.2f} s")
    costs = []
    for table in suite_of(options):
        column = table.frame.drop(columns=[table.label, *table.identifiers]).select_dtypes("number").nunique().idxmax()
        changes = []
        for train, test in table.splits():
            wild = train.copy()
            wild.loc[train.sample(5, random_state=0).index, column] = 999999
            changes.append(ours(table, wild, test, options)[0] - ours(table, train, test, options)[0])
        costs.append((statistics.mean(changes), table.name))
    mean, (most, name) = statistics.mean(cost for cost, _ in costs), max(costs)
    yield Row(
        "Five values of 999999 in a column",
        "points lost",
        mean,
        note=f"the mean of {len(costs)} tables; the most is {most:.2f}, on `{name}`",
    )


def rows(options: argparse.Namespace) -> Iterator[Row]:
    """PyTorch gets a tensor that is ready, and gives only logits."""
    import torch

    use_own_binding()
    from libgpu import mlp

    for widths in [(4, 16, 3), (54, 100, 7), (54, 256, 256, 256, 7), (784, 1024, 10)]:
        samples = np.random.default_rng(0).normal(size=(100, widths[0])).astype(np.float32)
        model = mlp.train(samples, np.arange(100) % widths[-1], hidden=widths[1:-1], epochs=1, device=options.device)
        pairs = zip(widths, widths[1:], strict=False)
        net = torch.nn.Sequential(*[part for pair in pairs for part in (torch.nn.Linear(*pair), torch.nn.ReLU())][:-1])
        calls = functools.partial(model.predict, samples[:1]), functools.partial(net, torch.from_numpy(samples[:1]))
        with torch.inference_mode():
            own, peer = (statistics.median(timeit.repeat(call, number=1000, repeat=7)) * 1e3 for call in calls)
        yield Row(f"One row from Python, {'-'.join(map(str, widths))}", "µs", own, peer, "PyTorch on the CPU")


if __name__ == "__main__":
    main(__doc__, {"suite": suite, "others": others, "messy": messy, "rows": rows})
