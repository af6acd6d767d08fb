import signal
import unittest

import numpy as np
import pytest

from libgpu import ising

dimod = pytest.importorskip("dimod")
coo = pytest.importorskip("dimod.serialization.coo")
Sampler = pytest.importorskip("libgpu.dimod").Sampler


@dimod.testing.load_sampler_bqm_tests(Sampler)
class TestDimodsOwnChecks(unittest.TestCase):
    def test_api(self):
        dimod.testing.assert_sampler_api(Sampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_reads_are_the_lowest_energies(vartype, context):
    bqm = dimod.generators.gnp_random_bqm(["z", 3, (1, 2), 0, "a", 1, 9, 8], 0.7, vartype, random_state=1)
    samples = Sampler(context=context).sample(bqm, num_reads=5, seed=1, label="a job", chain_strength=2)
    dimod.testing.assert_sampleset_energies(samples, bqm)
    np.testing.assert_allclose(samples.record.energy, np.sort(dimod.ExactSolver().sample(bqm).record.energy)[:5])


def test_there_is_a_row_for_every_read():
    samples = Sampler().sample_qubo({("a", "a"): -1}, num_reads=5)
    assert samples.record.energy.tolist() == [-1, -1, -1, 0, 0]
    assert Sampler().sample_ising({"a": 1}, {("a", "b"): 2}).first.sample == {"a": -1, "b": 1}


def test_a_seed_and_initial_states_are_kept(context):
    bqm, sampler = dimod.generators.ran_r(5, 120, seed=1), Sampler(context=context)
    first, again = (sampler.sample(bqm, num_reads=3, num_sweeps=200, seed=7) for _ in range(2))
    np.testing.assert_array_equal(first.record, again.record)
    assert sampler.sample(bqm, num_sweeps=1, seed=1, initial_states=first).first.energy <= first.first.energy
    assert sampler.sample(bqm, timeout=30).info["ending"] == "time_limit"


def test_the_order_of_terms_does_not_change_the_samples(context):
    terms = [((f"v{u}", f"v{v}"), bias) for (u, v), bias in dimod.generators.ran_r(5, 80, seed=1).quadratic.items()]
    first, second = (
        Sampler(context=context).sample_ising({}, dict(listed), seed=3, num_sweeps=2, replicas=1).first
        for listed in (terms, terms[::-1])
    )
    assert first.sample == second.sample


@pytest.mark.parametrize("kind", ["qubo", "ising"])
def test_dimod_reads_every_term_of_a_written_file(kind, tmp_path):
    terms = {(0, 1): 5e-05, (1, 2): -3e22, (2, 2): 1e-300, (0, 3): 2.0}
    ising.Problem(kind, terms, convention="dimod" if kind == "ising" else None).write(tmp_path / "x.coo")
    bqm = coo.loads((tmp_path / "x.coo").read_text())
    assert bqm == dimod.BQM({2: 1e-300}, {(0, 1): 5e-05, (1, 2): -3e22, (0, 3): 2.0}, 0, bqm.vartype)
    assert (bqm.vartype is dimod.SPIN) == (kind == "ising")


def test_ctrl_c_leaves_samples():
    def interrupt(report):
        signal.default_int_handler(signal.SIGINT, None)

    bqm = dimod.generators.ran_r(1, 60, seed=1)
    with pytest.raises(KeyboardInterrupt) as caught:
        Sampler().sample(bqm, time_limit=40, progress=interrupt)
    dimod.testing.assert_sampleset_energies(caught.value.result, bqm)


def test_an_unknown_keyword_gets_dimods_warning():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="num_raeds"):
        Sampler().sample_qubo({(0, 0): 1}, num_raeds=2)
