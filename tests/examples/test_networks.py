"""The example networks, run as their users would."""

import json
import os
import subprocess
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

PROGRAMS = Path(os.environ.get("GPU_BUILD_DIR", Path(__file__).resolve().parents[2] / "build")) / "bin"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def run(program, *arguments, given=""):
    return subprocess.run(
        [PROGRAMS / program, *map(str, arguments)],
        input=given,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )


def test_the_gpt_learns_a_text_and_continues_it(tmp_path):
    # What follows "the " depends on the words before it, so only attention gets it right.
    verse = "the cat saw the dog, and the dog saw the bird, but the bird saw nothing much. "
    (tmp_path / "verse").write_text(verse * 20)
    finished = run("char_gpt", tmp_path / "verse", 500, verse[:12], 0.1)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout == (verse * 3)[:212] + "\n"


def embedding_in_float64(folder, tokens):
    config = json.loads((folder / "config.json").read_text())
    weights = {name: array.astype(np.float64) for name, array in load_file(folder / "model.safetensors").items()}

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + config["layer_norm_eps"])
        return normal * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    rows = {"word": tokens, "position": range(len(tokens)), "token_type": [0]}
    x = norm(
        "embeddings.LayerNorm", sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
    )
    for layer in (f"encoder.layer.{number}." for number in range(config["num_hidden_layers"])):
        parts = [
            np.hsplit(dense(f"{layer}attention.self.{part}", x), config["num_attention_heads"])
            for part in ("query", "key", "value")
        ]
        seen = np.hstack([softmax(q @ k.T / np.sqrt(k.shape[1]), axis=1) @ v for q, k, v in zip(*parts, strict=True)])
        x = norm(f"{layer}attention.output.LayerNorm", x + dense(f"{layer}attention.output.dense", seen))
        hidden = dense(f"{layer}intermediate.dense", x)
        x = norm(
            f"{layer}output.LayerNorm", x + dense(f"{layer}output.dense", hidden * (1 + erf(hidden / np.sqrt(2))) / 2)
        )
    return x.mean(0) / np.linalg.norm(x.mean(0))


def embeddings_match(model, folder, sentences):
    finished = run("sentence_embeddings", model, given="".join(" ".join(map(str, each)) + "\n" for each in sentences))
    assert finished.returncode == 0, finished.stderr
    found = np.loadtxt(finished.stdout.splitlines())
    np.testing.assert_allclose(found, [embedding_in_float64(folder, each) for each in sentences], atol=1e-6)
    return found


def test_a_model_in_a_folder_embeds_sentences_of_any_length(tmp_path):
    rng = np.random.default_rng(1)
    shapes = {f"embeddings.{kind}_embeddings": (50, 8) for kind in ("word", "position", "token_type")}
    layer = {f"attention.{name}": (8, 8) for name in ("self.query", "self.key", "self.value", "output.dense")}
    layer |= {
        "attention.output.LayerNorm": (8,),
        "intermediate.dense": (12, 8),
        "output.dense": (8, 12),
        "output.LayerNorm": (8,),
    }
    shapes |= {"embeddings.LayerNorm": (8,)} | {f"encoder.layer.0.{name}": shape for name, shape in layer.items()}
    arrays = {
        f"{name}.{part}": rng.standard_normal(shape[: 2 if part == "weight" else 1], np.float32) / 2
        for name, shape in shapes.items()
        for part in ("weight", "bias")
    }
    save_file(arrays, tmp_path / "model.safetensors")
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    embeddings_match(tmp_path, tmp_path, [rng.integers(50, size=length).tolist() for length in range(1, 41)])
    assert "index 50" in run("sentence_embeddings", tmp_path, given="1 50\n").stderr
    assert "line 2" in run("sentence_embeddings", tmp_path, given="1\nword\n").stderr
    assert "hf download no/model" in run("sentence_embeddings", "no/model").stderr


def test_minilm_by_name_finds_the_sentences_that_mean_the_same():
    try:
        paths = [
            huggingface_hub.hf_hub_download(MINILM, name) for name in ("config.json", "model.safetensors", "vocab.txt")
        ]
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        pytest.skip(f"{MINILM} cannot be fetched: {error}")
    words = Path(paths[2]).read_text().split("\n")
    texts = ["a man is eating food", "someone eats a meal at the table", "the stock market fell"]
    sentences = [[words.index(word) for word in ["[CLS]", *text.split(), "[SEP]"]] for text in texts]
    eating, meal, market = embeddings_match(MINILM, Path(paths[0]).parent, sentences)
    assert eating @ meal > eating @ market + 0.3
