"""The default recipe: what it learns, what its file means, and how it stops and goes on."""

import json
import pickle

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open

import libgpu
from libgpu import mlp

pytestmark = pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")

WORDS = [f"word{letter}{other}" for letter in "abcde" for other in "vwxyz"]


def mixed(rng, rows=400):
    """A frame with every kind of column, and a number that depends on all of them but `noise`."""
    frame = pandas.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(size=rows)),
            "noise": rng.normal(size=rows),
            "colour": rng.choice(["red", "green", "blue", None], rows),
            "day": pandas.Timestamp("2024-01-01") + pandas.to_timedelta(rng.integers(0, 56, rows), "D"),
            "note": [" ".join([*rng.choice(WORDS, 3), rng.choice(["Good!", "bad 12"])]) for _ in range(rows)],
        }
    )
    parts = np.log(frame["size"]).fillna(2), frame["colour"] == "red", frame["day"].dt.day_of_week > 4
    return frame, sum(1.5 * part for part in (*parts, frame["note"].str.contains("Good"))).to_numpy()


def inputs_by_the_manual(features, tables, row):
    """The first layer's inputs, as docs/formats.md describes them."""
    parts, starts = {"numbers": [], "knots": [], "categories": [], "words": []}, dict.fromkeys(tables, 0)

    def rows_of(name, count):
        starts[name] += count
        return tables[name][starts[name] - count : starts[name]].astype(np.float64)

    for feature in features:
        cell, levels, knots = row[feature["name"]], feature["levels"], feature["knots"]
        if feature["part"] in ("time", "weekday", "month"):
            cell = {"time": cell.timestamp(), "weekday": f"{cell:%a}", "month": f"{cell:%b}"}[feature["part"]]
        if feature["part"] == "words":
            words = set(cell.lower().replace("!", " !").replace("12", "12 #2").split())
            found = rows_of("words", len(levels))[[level in words for level in levels]]
            parts["words"].extend(found.sum(0) / np.sqrt(len(found)))
        elif levels:
            parts["categories"].extend(
                rows_of("categories", len(levels) + 1)[levels.index(cell) if cell in levels else -1]
            )
        else:
            scaled = ((feature["missing"] if np.isnan(cell) else cell) - feature["mean"]) * feature["scale"]
            parts["numbers"].append(scaled / np.sqrt(1 + (scaled / 3) ** 2))
            if knots and "knots" in tables:
                own = rows_of("knots", len(knots) + 1)
                parts["knots"].extend(
                    own[-1] if np.isnan(cell) else [np.interp(cell, knots, each) for each in own[:-1].T]
                )
    return np.concatenate(list(parts.values()))


def answers_by_the_manual(path, frame):
    with safe_open(path, "np") as file:
        description = json.loads(file.metadata()["libgpu.mlp"])
        arrays = {name: file.get_tensor(name) for name in list(file.keys())}
    blend = 0
    for number, member in enumerate(description["members"]):
        own = {name.split(".", 2)[2]: array for name, array in arrays.items() if name.startswith(f"members.{number}.")}
        values = np.array([inputs_by_the_manual(description["features"], own, row) for _, row in frame.iterrows()])
        for layer in range(member["depth"] + 1):
            values = np.maximum(values, 0) if layer else values
            values = values @ own[f"layers.{2 * layer}.weight"].T + own[f"layers.{2 * layer}.bias"]
        blend += member["share"] * (
            np.exp(values) / np.exp(values).sum(1, keepdims=True) if description["classes"] else values
        )
    targets = description["targets"]
    return blend * [each["deviation"] for each in targets] + [each["mean"] for each in targets] if targets else blend


@pytest.fixture(scope="module", params=["regression", "classification"])
def trained(request, tmp_path_factory):
    """A model's file, new rows, their labels, and the library's answers for them."""
    frame, numbers = mixed(np.random.default_rng(1), 500)
    is_regression = request.param == "regression"
    labels = np.stack([numbers, 1e9 - numbers], 1) if is_regression else np.where(numbers > 1.5, "high", "low")
    path = tmp_path_factory.mktemp("ensemble") / "model.safetensors"
    mlp.train(frame[:400], labels[:400], device="cpu").write(path)
    new = frame[400:].copy()
    new.iloc[:3, 0], new.iloc[3, 2] = [1e6, -5, np.nan], "purple"
    predictions = mlp.Model.read(path).predict(new, device="cpu")
    return path, new, labels[400:], predictions.labels if is_regression else predictions.probabilities


def test_every_kind_of_column_is_learnt_and_noise_is_not(trained, context):
    path, new, labels, _ = trained
    model = mlp.Model.read(path)
    score = model.predict(new[4:], labels[4:], context=context).score
    assert score.r2 > 0.9 if model.targets else score.accuracy > 0.85
    assert (model.score.rows, model.score.beats_baseline, model.is_finished) == (400, True, True)
    assert list(model.importances)[::4] == ["size", "noise"]
    assert abs(model.importances["noise"]) < 0.03


def test_the_file_means_what_the_manual_says(trained):
    path, new, _, answers = trained
    assert_allclose(answers, answers_by_the_manual(path, new), rtol=0, atol=2e-5)
    few = mlp.Model.read(path).predict(new[:2], device="cpu")
    assert_array_equal(few.probabilities if few.indices.size else few.labels, answers[:2])


def test_pytorch_computes_the_same_answers(trained):
    pytest.importorskip("torch")
    from libgpu.torch import Ensemble

    path, new, _, answers = trained
    module = Ensemble(path)
    found = module(*module.encode(new))
    assert_allclose(found.detach().numpy(), answers, rtol=0, atol=2e-5)
    found[:, 0].sum().backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in module.parameters())


def test_pytorch_reads_cells_as_the_library_does(rng, tmp_path):
    pytest.importorskip("torch")
    from libgpu.torch import Ensemble

    words = ["किताब", "कुत्ता", "Straße", "東京", "ÉTÉ", "£5", "x1", "it's", "❤️"]
    lines = [
        f"{' '.join(rng.choice(words, 4))},{'true' if n % 3 else 'false'},202401{n % 28 + 1:02},{n}.5\n"
        for n in range(60)
    ]
    (tmp_path / "table").write_text("note,flag,day,target\n" + "".join(lines), encoding="utf-8")
    data = mlp.Dataset.read(tmp_path / "table")
    model = mlp.train(data, device="cpu")
    model.write(tmp_path / "model")
    module = Ensemble(tmp_path / "model")
    found = module(*module.encode(pandas.read_csv(tmp_path / "table"))).detach().numpy()
    assert_allclose(found[:, 0], model.predict(data).labels, atol=1e-3)


def test_threads_interruptions_and_checkpoints_do_not_change_the_result(rng, tmp_path, device):
    data = mlp.Dataset(*mixed(rng, 100))

    def stop_at_once(_):
        raise StopIteration

    def stop_later(epoch):
        if epoch.number == 7:
            raise StopIteration

    unbroken = pickle.dumps(mlp.train(data, context=libgpu.Context(device, threads=1)))
    context, checkpoint = libgpu.Context(device, threads=3), tmp_path / "state"
    first = mlp.train(data, progress=stop_at_once, checkpoint=checkpoint, context=context)
    assert (first.is_finished, first.score) == (False, None)
    second = mlp.train(data, on_epoch=stop_later, checkpoint=checkpoint, context=context)
    assert len(second.history) == 7
    assert second.predict(data, context=context).score.r2 > 0.3
    assert pickle.dumps(mlp.train(data, resume=pickle.loads(pickle.dumps(second)), context=context)) == unbroken
    assert pickle.dumps(mlp.train(data, checkpoint=checkpoint, context=context, **second.settings)) == unbroken
    with pytest.warns(libgpu.GpuWarning, match="already finished"):
        assert pickle.dumps(mlp.train(data, checkpoint=checkpoint, context=context)) == unbroken
    with pytest.raises(ValueError, match="other training rows"):
        mlp.train(*mixed(rng, 100), resume=second, context=context)
    with pytest.raises(ValueError, match="no layers"):
        second.layers()


def test_a_time_limit_that_has_passed_still_gives_a_finished_model(rng, context):
    model = mlp.train(*mixed(rng), time_limit=1e-9, context=context)
    assert (model.is_finished, len(model.history), model.score.rows) == (True, 1, 400)


def test_noise_is_no_better_than_the_baseline(rng, context):
    features = rng.normal(size=(200, 5))
    assert not mlp.train(features, rng.integers(0, 2, 200), context=context).score.beats_baseline
    assert not mlp.train(features, rng.normal(size=200), context=context).score.beats_baseline


def test_a_few_wild_values_do_not_hide_a_column(rng, context):
    features = rng.normal(size=(600, 2))
    labels = features.sum(1) > 0
    features[:5, 0] = 999999
    assert (
        mlp.train(features[:400], labels[:400], context=context).predict(features[400:], labels[400:]).accuracy > 0.96
    )


def test_two_useful_columns_are_found_among_hundreds(rng, context):
    features = rng.normal(size=(300, 200))
    numbers = 3 * features[:, 0] + features[:, 1]
    assert (
        mlp.train(features[:200], numbers[:200], context=context).predict(features[200:], numbers[200:]).score.r2 > 0.95
    )


def test_a_class_of_one_row_counts_against_the_score(context):
    labels = ["ab"[row % 2] for row in range(60)] + [f"lone {row}" for row in range(4)]
    score = mlp.train(np.arange(64)[:, None] % 2, labels, context=context).score
    assert (score.rows, score.accuracy, score.balanced_accuracy, score.from_folds) == (64, 60 / 64, 2 / 6, True)


@pytest.mark.parametrize(
    ("labels", "targets"),
    [
        (np.arange(90) % 30, 0),
        (np.minimum(np.arange(90), 24), 1),
        (np.arange(90) % 3 * 2.5, 0),
        (np.maximum(np.arange(90) - 80, 0) * 1.37, 1),
        (1000 + np.arange(90) % 25, 1),
        (1000 + 7 * np.arange(12), 1),
    ],
)
def test_the_labels_decide_the_task(labels, targets):
    assert len(mlp.train(np.ones((len(labels), 1)), labels, time_limit=1e-9, device="cpu").targets) == targets


@pytest.mark.parametrize("rows", [1, 30])
def test_new_text_may_be_a_single_column(rows, rng, tmp_path):
    texts = [" ".join(rng.choice([*WORDS, "well,", "#tag", '"so"', "12"], 2 + row % 5)) for row in range(60)]
    frame = pandas.DataFrame({"text": [*texts[:20], "two\nlines", None, *texts[20:]]})
    model = mlp.train(frame, np.arange(62) % 2, device="cpu")
    frame[:rows].to_csv(tmp_path / "new.csv", index=False)
    assert_array_equal(
        model.predict(mlp.Dataset.read(tmp_path / "new.csv")).probabilities, model.predict(frame[:rows]).probabilities
    )


def test_tags_are_words(rng, context):
    tags = rng.choice(WORDS, (200, 4))
    frame = pandas.DataFrame({"tags": ["|".join(row) for row in tags]})
    assert mlp.train(frame, np.isin(tags, WORDS[:4]).any(1), context=context).score.accuracy > 0.95


def test_each_of_thousands_of_categories_is_learnt(rng, context):
    codes, effects = np.tile(np.arange(1500), 4), rng.normal(size=1500)
    frame = pandas.DataFrame({"code": pandas.Categorical(codes)})
    assert mlp.train(frame, effects[codes], context=context).score.r2 > 0.9


@pytest.mark.parametrize("labels", [[0, 1, 1, 0], [0.5, 2.5, 3.5, 1.5], ["a", "b", "c", "d"]])
def test_a_few_rows_are_all_learnt(labels, context):
    features = [[0, 0], [0, 1], [1, 0], [1, 1]]
    model = mlp.train(features, labels, context=context)
    assert model.score is None
    found = model.predict(features, context=context).labels
    assert_allclose(found, labels, atol=0.3) if model.targets else assert_array_equal(found, labels)


def test_the_rows_held_back_or_given_are_the_test(rng, context):
    frame, numbers = mixed(rng, 150)
    assert mlp.train(frame, numbers, holdout=0.2, context=context).score.rows == 30
    test = mlp.Dataset(frame[100:], numbers[100:])
    model = mlp.train(frame[:100], numbers[:100], test=test, context=context)
    assert model.score == model.predict(test, context=context).score
    other = mlp.Dataset(frame[100:], -numbers[100:])
    assert mlp.train(frame[:100], numbers[:100], resume=model, test=other, context=context).score.r2 < 0


def test_members_are_networks_of_the_given_shape(rng, context, tmp_path):
    samples = rng.normal(size=(400, 5))
    data = mlp.Dataset(samples, samples[:, 0] * samples[:, 1] > 0)
    settings = {"members": 10, "hidden": (24, 24), "epochs": 20, "batch_size": 40, "learning_rate": 0.02}
    model = mlp.train(data, context=context, **settings)
    assert (model.members, model.widths, model.report.steps) == (10, (5, 24, 24, 2), 20 * 9)
    assert model.score.rows == 400
    assert model.score.accuracy > 0.9

    def stop(_):
        raise StopIteration

    checkpoint = tmp_path / "state"
    stopped = mlp.train(data, on_epoch=stop, checkpoint=checkpoint, context=context, **settings)
    with pytest.raises(ValueError, match="other members"):
        mlp.train(data, checkpoint=checkpoint, context=context, **settings | {"epochs": 21})
    assert pickle.dumps(mlp.train(data, checkpoint=checkpoint, context=context, **settings)) == pickle.dumps(model)
    assert pickle.dumps(mlp.train(data, resume=stopped, context=context)) == pickle.dumps(model)


@pytest.mark.parametrize(
    ("message", "keywords"),
    [
        ("equally wide", {"hidden": (8, 4)}),
        ("take only", {"optimizer": "momentum"}),
        ("their own", {"optimizer": "sgd"}),
        ("their own", {"schedule": "constant"}),
        ("from 1 to", {"epochs": 0}),
    ],
)
def test_members_refuse_what_they_cannot_honour(message, keywords, rng):
    with pytest.raises(ValueError, match=message):
        mlp.train(rng.normal(size=(40, 2)), np.arange(40) % 2, members=2, device="cpu", **keywords)


@pytest.mark.parametrize(("rows", "hidden"), [(40, ()), (5, 4)])
def test_members_may_be_linear_or_outnumber_the_rows(rows, hidden, rng, context):
    samples = rng.normal(size=(rows, 2))
    model = mlp.train(samples, samples[:, 0], task="regression", members=9, hidden=hidden, context=context)
    assert pickle.loads(pickle.dumps(model)).members == 9
