import pickle

import numpy as np
import pandas
import pytest
from libgpu.sklearn import MLPClassifier, MLPRegressor
from sklearn.utils.estimator_checks import check_estimator
from support import blobs


@pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")
@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
@pytest.mark.parametrize("recipe", ["auto", "original"])
def test_scikit_learns_own_checks(kind, recipe, device):
    if (kind, recipe) == (MLPRegressor, "original") and device != "cpu":
        pytest.skip("a GPU rounds a row in a batch otherwise than alone, by more than one check allows")
    results = check_estimator(kind(recipe=recipe, device=device), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    # A check is only ever skipped for want of another package.
    assert all("install" in str(result["exception"]) for result in results if result["status"] != "passed")


def test_many_named_classes_keep_their_order_through_a_pickle(device):
    features, names = np.tile(np.eye(12), (10, 1)), np.array([f"class {11 - at}" for at in range(12)] * 10)
    classifier = pickle.loads(pickle.dumps(MLPClassifier(random_state=0, device=device).fit(features, names)))
    assert classifier.predict(features).tolist() == names.tolist()
    assert classifier.classes_[classifier.predict_proba(features).argmax(1)].tolist() == names.tolist()
    assert classifier.loss_curve_[-1] < classifier.loss_curve_[0]


def test_missing_values_are_filled(rng, device):
    features, classes = blobs(rng)
    features[::7, 4] = np.nan
    assert MLPClassifier(16, random_state=0, device=device).fit(features, classes).score(features, classes) == 1


def test_a_frame_may_hold_text_and_gaps(rng, device):
    frame = pandas.DataFrame({"size": rng.normal(size=200), "colour": rng.choice(["red", "blue", None], 200)})
    price = frame["size"] + 3 * (frame["colour"] == "red")
    assert MLPRegressor(random_state=0, device=device).fit(frame, price).score(frame, price) > 0.98
    kind = np.where(frame["colour"].isna(), "unknown", "known")
    assert MLPClassifier(random_state=0, device=device).fit(frame, kind).score(frame, kind) == 1


def test_a_class_weight_moves_the_probabilities(device):
    same, labels = np.zeros((100, 1)), ["a"] * 80 + ["b"] * 20
    classifier = MLPClassifier(class_weight={"b": 12}, random_state=0, device=device).fit(same, labels)
    assert classifier.predict_proba(same[:1])[0, 1] == pytest.approx(0.75, abs=0.05)


def test_timestamps_keep_their_digits(device):
    times, late = 1.7e9 + np.arange(60.0)[:, None], np.arange(60) // 30
    assert MLPClassifier(random_state=0, device=device).fit(times, late).score(times, late) > 0.9
