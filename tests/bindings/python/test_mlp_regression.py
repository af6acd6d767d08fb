"""Regression, weights and scores, against NumPy and scikit-learn."""

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from libgpu import mlp

pytestmark = pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")

PLAIN = {"hidden": 5, "holdout": 0, "scaling": "none", "shuffle": False, "batch_size": 10, "learning_rate": 0.05}


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_weighted_steps_are_those_of_float64(task, rng, context):
    features, weights = rng.normal(size=(30, 3)), rng.random(30)
    labels = 50 + rng.normal(size=(30, 2)) * [1, 9] if task == "regression" else np.arange(30) % 3
    extra = {} if task == "regression" else {"class_weights": {2: 4}}
    settings = PLAIN | extra | {"weights": weights, "context": context}
    first, first_bias, last, last_bias = (
        array.astype(np.float64)
        for layer in mlp.train(features, labels, epochs=0, **settings).layers()
        for array in layer
    )
    right = (labels - labels.mean(0)) / labels.std(0) if task == "regression" else np.eye(3)[labels]
    factors = weights * (np.where(labels == 2, 4, 1) if extra else 1)
    for rows in 4 * np.split(np.arange(30), 3):
        hidden = np.maximum(features[rows] @ first.T + first_bias, 0)
        out = hidden @ last.T + last_bias
        error = (
            (out - right[rows]) / 2 if task == "regression" else np.exp(out) / np.exp(out).sum(1)[:, None] - right[rows]
        )
        error *= 0.05 / 10 * factors[rows, None] / factors.mean()
        below = error @ last * (hidden > 0)
        last, last_bias = last - error.T @ hidden, last_bias - error.sum(0)
        first, first_bias = first - below.T @ features[rows], first_bias - below.sum(0)
    found = [array for layer in mlp.train(features, labels, epochs=4, **settings).layers() for array in layer]
    for actual, expected in zip(found, (first, first_bias, last, last_bias), strict=True):
        assert_allclose(actual, expected, atol=2e-6)


@pytest.mark.parametrize("settings", [{}, {"hidden": (), "epochs": 60, "learning_rate": 0.1, "schedule": "cosine"}])
def test_weights_decide_between_rows_that_disagree(settings, context):
    same, ones = np.zeros((200, 1)), np.arange(200) % 4 == 0
    settings = settings | {"holdout": 0, "context": context}
    numbers = mlp.train(same, ones + 0.5, weights=1 + 8 * ones, task="regression", **settings)
    assert numbers.predict(same[:1]).labels[0] == pytest.approx(1.25, abs=0.04)
    classes = mlp.train(same, ones, class_weights="balanced", **settings)
    assert classes.predict(same[:1]).probabilities[0, 1] == pytest.approx(0.5, abs=0.04)


def test_sparse_rows_keep_their_targets(rng, context):
    codes = rng.integers(0, 1000, 17000)
    frame, targets = pandas.DataFrame({"code": pandas.Categorical(codes)}), rng.normal(size=1000)[codes]
    model = mlp.train(
        frame, targets, hidden=(), learning_rate=0.1, optimizer="adam", schedule="linear", holdout=0, context=context
    )
    assert model.predict(frame, targets, context=context).score.r2 > 0.99


@pytest.mark.parametrize("classes", [2, 4])
def test_the_scores_of_classes_are_scikit_learns(classes, rng, context):
    labels = np.minimum(rng.integers(0, classes + 2, 300), classes - 1)
    features = np.round(rng.normal(size=(300, 1)) + labels[:, None])  # Rounding makes ties.
    predictions = mlp.train(features, labels, hidden=8, learning_rate=0.2, context=context).predict(
        features, labels, context=context
    )
    score, chances = predictions.score, predictions.probabilities
    assert score.accuracy == pytest.approx(metrics.accuracy_score(labels, predictions.labels))
    assert score.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(labels, predictions.labels))
    assert score.auc == pytest.approx(metrics.roc_auc_score(np.eye(classes)[labels], chances))
    assert score.loss == pytest.approx(metrics.log_loss(labels, chances), rel=1e-5)
    assert (score.baseline, score.rmse, score.beats_baseline) == (np.mean(labels == classes - 1), None, True)


def test_the_scores_of_numbers_are_scikit_learns(rng, context):
    features = rng.normal(size=(300, 2))
    targets = pandas.DataFrame({"a": 1e9 + features[:, 0], "b": 5 * features[:, 1]}) + rng.normal(size=(300, 2))
    targets.iloc[0, 1] = np.nan
    predictions = mlp.train(features, targets, hidden=8, context=context).predict(features, targets, context=context)
    score, right, found = predictions.score, targets[1:], predictions.labels[1:]
    assert_allclose(score.target_r2, metrics.r2_score(right, found, multioutput="raw_values"), rtol=1e-5)
    assert_allclose(
        score.target_rmse, metrics.root_mean_squared_error(right, found, multioutput="raw_values"), rtol=1e-5
    )
    assert score.rmse == pytest.approx(np.sqrt(metrics.mean_squared_error(right, found)))
    assert score.r2 == pytest.approx(metrics.r2_score(right, found), rel=1e-5)
    assert score.baseline == pytest.approx(np.sqrt(right.var(ddof=0).mean()))
    assert (score.rows, score.accuracy, predictions.probabilities.size) == (299, None, 0)


@pytest.mark.parametrize("settings", [{}, {"hidden": (40, 7)}])
@pytest.mark.parametrize("targets", [0, 1, 2])
def test_one_row_gets_the_answer_that_it_gets_among_many(settings, targets, rng, context):
    features = rng.normal(size=(40, 3)) * [1, 100, 0.01]
    features[1, 1] = np.nan
    labels = [np.where(features[:, 0] > 0, "up", "down"), features[:, 0], features[:, ::2]][targets]
    model = mlp.train(features, labels, context=context, **settings)
    many = model.predict(features, context=context)
    for row in range(3):
        one = model.predict(features[row : row + 1], context=context)
        assert_allclose(one.labels, many.labels[row : row + 1], atol=1e-5) if targets else assert_array_equal(
            one.labels, many.labels[row : row + 1]
        )
        assert_allclose(one.probabilities, many.probabilities[row : row + 1], atol=1e-5)
        assert_array_equal(one.indices, many.indices[row : row + 1])
        assert (one.labelled, one.score, one.accuracy, one.kept) == (0, None, None, None)
    with pytest.raises(ValueError, match="infinite"):
        model.predict(np.array([[np.inf, 0, 0]]))


def test_a_table_has_its_weights_and_its_kept_columns(tmp_path, context):
    (tmp_path / "named").write_text("id,x,weight,price\n" + "".join(f"0{n}a,{n},{n % 3},${n}.50\n" for n in range(60)))
    (tmp_path / "bare").write_text("z,7\nw,30\n")
    data = mlp.Dataset.read(tmp_path / "named", label_column="price", weight_column="weight", keep_columns=["id", 3])
    model = mlp.train(data, context=context)
    assert (model.targets, model.num_features) == (("price",), 1)
    assert {name: cells[1] for name, cells in model.predict(data).kept.items()} == {"id": "01a", "price": "$1.50"}
    assert_allclose(model.predict(mlp.Dataset.read(tmp_path / "bare", header=False)).labels, [7.5, 30.5], atol=1.5)


def test_targets_go_by_their_names_and_a_counting_column_is_a_feature(context):
    features = np.stack([np.arange(50.0), np.arange(50) % 7], 1)
    targets = pandas.DataFrame({"u": features[:, 0] / 3, "v": features[:, 1] * 9})
    model = mlp.train(features, targets, hidden=4, context=context)
    assert (model.targets, model.num_features) == (("u", "v"), 2)
    assert model.predict(features, targets[["v", "u"]]).score == model.predict(features, targets).score


def test_a_wild_target_is_named_unless_it_has_no_weight(rng, context):
    features, targets = rng.normal(size=(41, 1)), np.append(rng.normal(size=40), 99999)
    with pytest.warns(Warning, match="sample 40: the label '99999' alone"):
        mlp.train(features, targets, hidden=4, holdout=0, context=context)
    weighted = mlp.train(features, targets, weights=targets < 999, hidden=4, context=context)
    assert weighted.score.r2 == pytest.approx(
        mlp.train(features[:40], targets[:40], hidden=4, context=context).score.r2, rel=1e-4
    )


def test_a_row_of_totals_is_no_sample(tmp_path, context):
    text = "size,price\n" + "".join(f"{n},{3 * n + 0.25}\n" for n in range(60))
    (tmp_path / "clean").write_text(text)
    (tmp_path / "summed").write_text(text + "1770,5325\n")
    clean, summed = (mlp.Dataset.read(tmp_path / name, label_column="price") for name in ("clean", "summed"))
    with pytest.warns(Warning, match="summed:62: .* a total"):
        model = mlp.train(summed, hidden=4, context=context)
    assert model.score == mlp.train(clean, hidden=4, context=context).score
    assert model.predict(summed).score == model.predict(clean).score


@pytest.mark.parametrize(
    ("message", "labels", "keywords"),
    [
        ("missing or negative", [0, 1, 1], {"weights": [1, -1, 1]}),
        ("all 0", [0, 1, 1], {"weights": [0, 0, 0]}),
        ("3 samples, but 2 weights", [0, 1, 1], {"weights": [1, 1]}),
        ("'7', which is no class", [0, 1, 1], {"class_weights": {7: 1}}),
        ("pairs such as", [0, 1, 1], {"class_weights": "even"}),
        ("task is regression", [0.1, 0.2, 0.3], {"class_weights": "balanced"}),
        ("regression takes a number", ["1", "two", "3"], {"task": "regression"}),
        ("classification takes one", np.ones((3, 2)), {"task": "classification"}),
    ],
)
def test_bad_labels_and_weights_are_refused(message, labels, keywords):
    with pytest.raises(ValueError, match=message):
        mlp.train(np.eye(3), labels, **keywords)
