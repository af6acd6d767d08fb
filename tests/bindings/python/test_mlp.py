import pickle

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs

from libgpu import mlp

LABELS = np.array([10, -3, 9])


def test_predictions_are_those_of_the_weights(rng, context):
    features, classes = blobs(rng)
    model = mlp.train(features, LABELS[classes], hidden=(16, 8), scaling="none", learning_rate=0.1, context=context)
    assert model.widths == (5, 16, 8, 3) and sorted(model.classes) == [-3, 9, 10]
    assert (model.report.training_rows, model.report.test_rows, model.num_features) == (120, 30, 5)
    values = features.astype(float)
    for weights, bias in model.layers():
        logits = values @ weights.T + bias
        values = np.maximum(logits, 0)
    probabilities = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)

    predictions = model.predict(features, LABELS[classes], context=context)
    assert_allclose(predictions.probabilities, probabilities, atol=1e-4)
    assert_array_equal(predictions.labels, LABELS[classes])
    assert_array_equal(predictions.confusion, 50 * np.eye(3))
    assert_allclose(predictions.loss, -np.log(probabilities.max(1)).mean(), atol=1e-4)
    assert (predictions.accuracy, predictions.labelled) == (1, 150)
    unlabelled = model.predict(features[:2], context=context)
    assert unlabelled.accuracy is unlabelled.loss is unlabelled.confusion is None


def test_a_frames_columns_are_matched_by_name(tmp_path, rng):
    frame = pandas.DataFrame(rng.normal(size=(80, 3)).astype(np.float32), columns=["a", "b", 2022])
    whole = frame.assign(label=(frame.a > 0).astype(int))
    whole.to_csv(tmp_path / "table.csv", index=False)
    for data in (frame, whole.label), (mlp.Dataset.read(tmp_path / "table.csv", header=True),):
        model = mlp.train(*data, hidden=4)
        expected = model.predict(frame.to_numpy()).probabilities
        assert_array_equal(model.predict(whole[["label", 2022, "b", "a"]]).probabilities, expected)
        with pytest.raises(ValueError, match="no column 'b'"):
            model.predict(frame.rename(columns={"b": "other"}))


def test_a_stopped_run_resumes_to_the_same_weights(rng, context):
    data, seen = mlp.Dataset(*blobs(rng)), []
    settings = {"hidden": (8,), "epochs": 5, "batch_size": 16, "optimizer": "adam", "schedule": "cosine", "seed": 4}

    def on_epoch(epoch):
        seen.append(epoch)
        if epoch.number == 2:
            raise StopIteration

    stopped = mlp.train(data, on_epoch=on_epoch, context=context, **settings)
    assert stopped.history == tuple(seen) and len(seen) == 2
    assert settings.items() <= stopped.settings.items()
    resumed = mlp.train(data, resume=pickle.loads(pickle.dumps(stopped)), context=context)
    unbroken = mlp.train(data, context=context, **stopped.settings)
    for ours, expected in zip(resumed.layers(), unbroken.layers(), strict=True):
        assert_array_equal(ours.weights, expected.weights)


def test_a_table_with_words_passes_through_files(tmp_path, rng, context):
    features, classes = blobs(rng)
    names = np.array(["ash", "birch", "çedar"])[classes]
    rows = [f"{at},{names[at]},{row[0]},{row[1]},{at % 2}" for at, row in enumerate(features)]
    (tmp_path / "trees.csv").write_text("\n".join(["id,tree,x,y,plot", *rows]), encoding="utf-8")
    data = mlp.Dataset.read(
        tmp_path / "trees.csv", label_column="tree", ignore_columns=0, category_columns=["plot"], header=True
    )
    assert data.shape[0] == 150 and not data.has_test_part
    trained = mlp.train(data, hidden=(), learning_rate=0.5, test=data, context=context)
    trained.write(tmp_path / "model.safetensors")
    trained.write_plot(tmp_path / "curves.svg")
    model = mlp.Model.read(tmp_path / "model.safetensors")
    assert (model.widths, model.label_column, model.report, model.history[-1].test_accuracy) == (
        (4, 3),
        "tree",
        None,
        1,
    )
    assert_array_equal(model.predict(data, path=tmp_path / "answers.csv", context=context).labels, names)
    assert "birch" in (tmp_path / "answers.csv").read_text(encoding="utf-8").splitlines()[2]
    assert "<svg" in (tmp_path / "curves.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("message", "features", "labels"),
    [
        ("3 samples, but 2 labels", np.eye(3), [0, 1]),
        ("0.5 at index 1", np.eye(2), [0, 0.5]),
        ("row for each sample", [1, 2], [0, 1]),
        ("must have 1 axis", np.eye(2), np.eye(2)),
        ("infinite", [[0], [np.inf]], [0, 1]),
        ("its own labels", mlp.Dataset(np.eye(2)), [0, 1]),
    ],
)
def test_bad_data_is_refused(message, features, labels):
    with pytest.raises(ValueError, match=message):
        mlp.train(features, labels)
