import pickle
import warnings

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs

import libgpu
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


def weights_from(*data):
    return mlp.train(*data, hidden=4, holdout=0, device="cpu").layers()[0].weights


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.uint32])
def test_timestamps_train_as_from_a_file(dtype, tmp_path):
    times, late = (1_700_000_000 + np.arange(60)).astype(dtype)[:, None], np.arange(60) // 30
    pandas.DataFrame({"t": times[:, 0], "label": late}).to_csv(tmp_path / "t.csv", index=False)
    np.save(tmp_path / "X_train.npy", times)
    np.save(tmp_path / "y_train.npy", late)
    expected = weights_from(mlp.Dataset.read(tmp_path / "t.csv"))
    for data in (times, late), (times.tolist(), late), (pandas.DataFrame(times), late), (mlp.Dataset.read(tmp_path),):
        assert_array_equal(weights_from(*data), expected)


def test_every_pandas_type_trains_as_its_file_does(tmp_path):
    def gappy(values, dtype=None):
        return pandas.Series(values, dtype=dtype).mask(np.arange(24) % 7 == 3)

    days = pandas.date_range("2024-01-01", periods=24, freq="170h")
    frame = pandas.DataFrame(
        {
            "count": gappy(range(0, 48, 2), "Int64"),
            "share": gappy(np.arange(24) / 8, "Float32"),
            "flag": gappy([True, False] * 12, "boolean"),
            "plain": [True, False, False] * 8,
            "colour": gappy(["red", "blue"] * 12, "category"),
            "price": gappy([f"${at},200" for at in range(1, 25)], "string"),
            "day": gappy(days),
            "zoned": gappy(days.tz_localize("UTC").tz_convert("Asia/Tokyo")),
            "date": days.date,
            "mixed": [1, pandas.NA, None, 2.5] * 6,
        }
    )
    for labels in gappy([0, 1] * 12, "Int8"), gappy([0.0, 1.0] * 12), gappy(["NA", "EU"] * 12, "category"):
        whole = frame.assign(label=labels)
        whole.astype({"flag": "Int8", "plain": int}).to_csv(tmp_path / "t.csv", index=False)
        with warnings.catch_warnings(action="ignore"):
            assert_array_equal(weights_from(frame, labels), weights_from(mlp.Dataset.read(tmp_path / "t.csv")))

    # In a file, booleans are words.
    frame.assign(label=[0, 1] * 12).to_csv(tmp_path / "t.csv", index=False)
    table = mlp.Dataset.read(tmp_path / "t.csv")
    for model in mlp.train(table, hidden=4, holdout=0), mlp.train(frame, [0, 1] * 12, hidden=4, holdout=0):
        assert_array_equal(model.predict(frame).probabilities, model.predict(table).probabilities)


def test_pandas_na_in_a_list_is_missing():
    assert_array_equal(
        weights_from([[1, pandas.NA], [2, 3], [None, 5]], [0, 1, 0]),
        weights_from([[1, np.nan], [2, 3], [np.nan, 5]], [0, 1, 0]),
    )


def test_options_settle_ambiguous_text(tmp_path):
    frame = pandas.DataFrame({"day": ["01/02/2024", "03/04/2024"], "size": ["1,200", "7"]})
    with pytest.raises(ValueError, match="date-order"):
        mlp.train(frame, [0, 1])
    meant = pandas.DataFrame({"day": pandas.to_datetime(["2024-02-01", "2024-04-03"]), "size": [1200, 7]})
    settled = mlp.Dataset(frame, [0, 1], decimal="point", date_order="dmy")
    assert_array_equal(weights_from(settled), weights_from(meant, [0, 1]))
    (tmp_path / "a.csv").write_text("0,1\n2,3\n")
    assert libgpu.read_array(tmp_path / "a.csv", header=True).tolist() == [[2, 3]]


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
        ("too many to be classes", np.eye(60), [f"row {row}" for row in range(60)]),
        ("row for each sample", [1, 2], [0, 1]),
        ("one-hot", np.eye(2), np.eye(2)),
        ("must have 1 axis", np.eye(2), np.ones((2, 2, 2))),
        ("infinite", [[0], [np.inf]], [0, 1]),
        ("its own labels", mlp.Dataset(np.eye(2)), [0, 1]),
    ],
)
def test_bad_data_is_refused(message, features, labels):
    with pytest.raises(ValueError, match=message):
        mlp.train(features, labels)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_labels_may_have_fractions(dtype):
    labels = np.array([2, 2.1, 2.21] * 8, dtype)
    features = np.tile(np.eye(3), (8, 1))
    predictions = mlp.train(features, labels, hidden=(), learning_rate=1, device="cpu").predict(features, labels)
    assert_array_equal(predictions.labels, labels)
    assert predictions.accuracy == 1


def test_codes_in_strings_stay_apart():
    frame, labels = pandas.DataFrame({"code": ["2.1", "2.10"] * 12}), ["2.1", "2.10"] * 12
    model = mlp.train(frame, labels, hidden=(), learning_rate=1, device="cpu")
    assert model.predict(frame).labels.tolist() == labels


def test_the_index_in_a_frame_of_numbers_is_left_out(rng):
    frame = pandas.DataFrame({"Unnamed: 0": range(24), "a": rng.normal(size=24)})
    with pytest.warns(match="only numbers the rows"):
        model = mlp.train(frame, [0, 1] * 12, hidden=(), device="cpu")
    assert model.num_features == 1
    assert_array_equal(model.predict(frame.to_numpy()).probabilities, model.predict(frame[["a"]]).probabilities)
