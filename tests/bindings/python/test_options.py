"""The records of the options, as callers meet them: defaults, ranges, keywords and help."""

import inspect
import math
import pydoc

import numpy as np
import pytest
from libgpu._native.calls import native

from libgpu import cipher, ising, mlp


def solve(**keywords):
    return ising.solve(ising.Problem("qubo", [[1]]), device="cpu", **keywords)


def train(**keywords):
    return mlp.train(np.eye(4), [0, 1, 0, 1], hidden=(), device="cpu", **{"epochs": 1, "holdout": 0} | keywords)


def match(**keywords):
    words = cipher.WordList("ab ba")
    return cipher.match(words, words, device="cpu", **{"rounds": 1, "chains": 1} | keywords)


def read_text(**keywords):
    return cipher.Ciphertext("wkrvh zkr zdlw", **keywords)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("call", "name", "accepted", "refused"),
    [
        (solve, "exact_up_to", [0, 24], [-1, 25]),
        (solve, "dt", [0, 1e6], [-1e-9, 1.1e6, math.nan]),
        (solve, "target", [math.nan, -1e300], [math.inf, -math.inf]),
        (solve, "time_limit", [math.inf], [-1, math.nan]),
        (solve, "top", [1, 100_000], [0, 100_001]),
        (train, "momentum", [0, 0.999], [-0.1, 1, math.nan]),
        (train, "learning_rate", [0, math.nan], [-1, 1e39]),
        (match, "controls", [0, 3], [-1, 1001]),
        (read_text, "title_lines", [-1, 0], [-2]),
    ],
)
def test_the_ends_of_a_range(call, name, accepted, refused):
    for value in accepted:
        call(**{name: value})
    for value in refused:
        with pytest.raises(ValueError, match=f"^{name} is .*; it must be"):
            call(**{name: value})


def test_the_released_defaults():
    search, training = native.gpu_ising_options_init(), native.gpu_mlp_options_init()
    assert (search.exact_up_to, search.top, search.replicas, search.algorithm) == (20, 1, 0, "auto")
    assert (training.epochs, training.batch, training.momentum, training.shuffle) == (10, 32, 0.9, 1)
    assert training.integers("hidden", training.hidden_count) == (1024,)
    assert all(map(math.isnan, (search.target, training.learning_rate, training.holdout)))
    assert native.gpu_cipher_match_options_init().controls == 8
    assert native.gpu_cipher_text_options_init().title_lines == -1


def test_help_shows_each_keyword_and_others_are_refused():
    assert inspect.signature(ising.solve).parameters["top"].default == 1
    assert "batch_size: The samples in one step." in pydoc.plain(pydoc.render_doc(mlp.train))
    for call in (solve, train, match, read_text):
        with pytest.raises(TypeError, match="unexpected keyword argument 'struct_size'"):
            call(struct_size=8)
