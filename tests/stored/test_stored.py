"""Each folder has the files that one version of the formats wrote. They are never changed, and must always open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import libgpu
from libgpu import cipher, ising, mlp, tensor

FIRST = Path(__file__).parent / "1"


def test_arrays():
    assert libgpu.read_array(FIRST / "array.npy").tolist() == [[0.5, -2]]
    stored = tensor.load_all(FIRST / "tensors.safetensors", device="cpu")
    assert {name: each.numpy().tolist() for name, each in stored.items()} == {"steps": [7], "weights": [[0.5, -2]]}


def test_the_state_of_an_optimizer():
    """Adam has taken one step of 0.25, with the gradient [2, -4]."""
    weights = tensor.zeros(2, requires_grad=True, device="cpu")
    optimizer = tensor.Adam([weights])
    optimizer.load(FIRST / "optimizer.safetensors")
    weights.backward([2, 0])
    optimizer.step()
    coasting = (0.9 / 1.9) / np.sqrt(0.999 / 1.999)
    np.testing.assert_allclose(weights.numpy(), [-0.25, 0.25 * coasting], rtol=1e-5)
    assert optimizer.learning_rate == 0.25


def test_an_ising_problem_its_solution_and_its_checkpoint(tmp_path):
    ring = ising.Problem.read(FIRST / "problem.gset")
    assert ring.evaluate(ring.read_solution(FIRST / "solution.json")) == 4
    checkpoint = shutil.copy(FIRST / "ising_checkpoint.json", tmp_path)
    result = ising.solve(ring, target=4, exact_up_to=0, checkpoint=checkpoint, device="cpu")
    assert (result.method, result.steps, result.objective) == ("the checkpoint", 0, 4)


def test_the_bytes_of_a_model():
    """It maximises n n r + the tour of p, with n <= 1 soft at 10 a unit, and r <= 0.5."""
    model = ising.Model._from_bytes((FIRST / "model.bytes").read_bytes())
    answer = model.evaluate([4, 0.25, 2, 0, 1])
    assert (answer.objective, answer.feasible, list(answer.violations)) == (4 + 12 - 30, True, [3, 0])
    assert model.variable_names[:3] == ("n", "größe", "x2")


def test_a_checkpoint_of_that_model(tmp_path):
    model = ising.Model._from_bytes((FIRST / "model.bytes").read_bytes())
    checkpoint = shutil.copy(FIRST / "model_checkpoint.json", tmp_path)
    result = model.solve(target=-14, checkpoint=checkpoint, device="cpu")
    assert (result.method, list(result.values)) == ("the checkpoint", [4, 0.25, 2, 0, 1])


def test_a_network_predicts_and_goes_on_training(tmp_path):
    (tmp_path / "table").write_text(
        "size,colour,class\n1,red,small\n2,blue,small\n8,red,large\n9,blue,large\n,red,small"
    )
    data, model = mlp.Dataset.read(tmp_path / "table"), mlp.Model.read(FIRST / "network.safetensors")
    assert (model.widths, model.classes.tolist(), len(model.history)) == ((3, 6, 2), ["large", "small"], 6)
    as_written = [0.00295943, 0.01824057, 0.43929192, 0.4585708, 0.07513323]
    np.testing.assert_allclose(model.predict(data, device="cpu").probabilities[:, 0], as_written, atol=1e-5)
    recipe = {"hidden": 6, "optimizer": "adam", "learning_rate": 0.1, "holdout": 0, "device": "cpu"}
    resumed = mlp.train(data, resume=model, epochs=8, device="cpu")
    np.testing.assert_allclose(
        resumed.layers()[0].weights, mlp.train(data, epochs=8, **recipe).layers()[0].weights, atol=1e-4
    )


@pytest.mark.parametrize(("version", "as_written"), [("1", [0.9451936, 0.1674107]), ("2", [0.5848058, 0.2170888])])
def test_a_network_reads_formatted_cells_as_it_was_trained_to(version, as_written, tmp_path):
    """Version 1 has dates and prices as categories, and its class 2.1 stands for the 2.10 of its table."""
    (tmp_path / "table").write_text('day,price,label\n01/02/2024,"$1,200",2.10\n03/02/2024,$5.50,3\n')
    model = mlp.Model.read(FIRST.parent / version / "formatted_network.safetensors")
    predictions = model.predict(mlp.Dataset.read(tmp_path / "table"), device="cpu")
    np.testing.assert_allclose(predictions.probabilities[:, 0], as_written, atol=1e-5)
    assert predictions.accuracy == 1


def test_an_ensemble_predicts_and_goes_on_training(tmp_path):
    (tmp_path / "table").write_text("size,colour,class\n1,red,small\n,blue,large\n3,red,small\n")
    data, model = mlp.Dataset.read(tmp_path / "table"), mlp.Model.read(FIRST.parent / "3/ensemble.safetensors")
    assert (model.members, model.is_finished, len(model.history)) == (1, False, 2)
    np.testing.assert_allclose(
        model.predict(data, device="cpu").probabilities[:, 0], [0.6234713, 0.6530207, 0.6514953], atol=1e-5
    )
    resumed = mlp.train(data, resume=model, device="cpu")
    assert resumed.is_finished
    assert resumed.predict(data, device="cpu").accuracy == 1


@pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")
def test_a_language_a_key_and_a_match_checkpoint(tmp_path):
    language = cipher.LanguageModel.read(FIRST / "language.ngrams")
    assert (language.order, language.letters, language.credit) == (3, ("a", "b", "c"), "A test")
    assert cipher.solve("xy yx xxy zxy", model=language, rounds=1, device="cpu").plaintext == "ab ba aab cab"
    assert cipher.read_key(FIRST / "key.json") == {"A": "x", "B": "é"}
    lists = cipher.WordList("xy yx xxy"), cipher.WordList("ab bba c")
    for version, mode, keys in (("1", "sets", 60), ("2", "anagram", 150)):
        checkpoint = shutil.copy(FIRST.parent / version / "match_checkpoint.json", tmp_path)
        result = cipher.match(*lists, controls=3, chains=50, rounds=1, checkpoint=checkpoint, device="cpu")
        assert (result.hits, result.keys_tried, result.mode) == (3, keys, mode)


@pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")
def test_a_language_with_words_a_key_with_names_and_a_solve_checkpoint(tmp_path):
    language = cipher.LanguageModel.read(FIRST.parent / "2/language.ngrams")
    checkpoint = shutil.copy(FIRST / "solve_checkpoint.json", tmp_path)
    result = cipher.solve("abc abd", model=language, chains=1, rounds=1, checkpoint=checkpoint, device="cpu")
    assert (result.chains, len(result.plaintext)) == (0, 7)
    known = {letter: letter for letter in "abcd"}
    assert cipher.solve("dabcabba", model=language, fixed=known, rounds=1, device="cpu").words == "dab cab ba"
    assert cipher.translate("Lxfopv", cipher.read_key(FIRST / "family_key.json")) == "Attack"
