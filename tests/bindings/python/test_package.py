"""The package as a whole: its import, names, command and manual."""

import importlib
import inspect
import re

import pytest
from support import CHECKOUT, output_of, run_python

import libgpu

# These are frozen: a name may be added, but never removed.
NAMES = {
    "libgpu": "ArgumentError Buffer BusyError Context Device DeviceError Error FileAccessError FileFormatError "
    "GemmWeights GpuWarning InternalError Interrupted MemoryUsage NoDeviceError OutOfMemoryError Progress "
    "check_writable cipher default_context devices gemm gemm_algorithms gemm_each ising mlp pinned_empty read_array "
    "run_on_ranks tensor write_array",
    "libgpu.ising": "Answer Constraint Dynamics Expression Model ModelResult Problem Replicas Result Samples Solution "
    "sample solve",
    "libgpu.tensor": "Adam Optimizer Recording SGD Tensor adaptive_avg_pool2d adaptive_max_pool2d add arange attention "
    "avg_pool2d batch_norm binary_cross_entropy binary_cross_entropy_with_logits clip_grad_norm "
    "concatenate conv2d conv_transpose2d cross_entropy divide dropout embedding enable_grad floor_divide "
    "from_dlpack full gelu layer_norm linear load load_all max_pool2d maximum minimum mse_loss multiply "
    "no_grad normal ones pad record relu_backward remainder resize rms_norm save save_all silu stack "
    "subtract uniform where zeros",
    "libgpu.mlp": "Dataset Epoch Layer Model Predictions Score TrainingReport train",
    "libgpu.cipher": "Analysis Ciphertext LanguageModel Match MatchResult Result Solution WordList analyze match "
    "pack_sets read_key solve translate translate_sets unpack_sets write_key",
}
OPTIONAL = ("cupy", "dimod", "networkx", "safetensors", "scipy", "sklearn", "torch")


@pytest.mark.parametrize("name", NAMES)
def test_exports_are_the_frozen_ones_and_documented(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == NAMES[name].split()
    assert {item for item in dir(module) if not item.startswith("_")} - {"dimod", "sklearn", "torch"} == set(
        module.__all__
    )
    for export in (getattr(module, item) for item in module.__all__):
        members = vars(export).items() if inspect.isclass(export) else ()
        methods = [item for key, item in members if key[0] != "_" and (callable(item) or isinstance(item, property))]
        assert all(item.__doc__ for item in [export, *methods]), export


def test_no_optional_package_is_imported():
    source = f"""
        import sys, numpy
        before = set(sys.modules)
        import libgpu
        print(any(name.startswith("libgpu.ising") for name in sys.modules))
        libgpu.ising.solve(libgpu.ising.Problem("qubo", [[1]]), device="cpu")
        libgpu.gemm([[1]], [[1]], device="cpu")
        libgpu.cipher, libgpu.mlp, libgpu.tensor
        print([name for name in {OPTIONAL + ("typing_extensions",)} if name in set(sys.modules) - before])
    """
    assert output_of(source) == "False\n[]\n"


def test_a_missing_library_is_an_import_error_with_advice(monkeypatch, tmp_path):
    monkeypatch.setenv("GPU_LIBRARY", str(tmp_path / "libgpu.so.1"))
    assert re.search("ImportError: .*GPU_LIBRARY", run_python("import libgpu").stderr)


def test_the_command_is_the_real_program():
    source = "from libgpu.__main__ import main; main()"
    assert libgpu.__version__ in output_of(source, "--version")
    assert run_python(source, "no-such-command").returncode == 2


def blocks():
    for page in ("README.md", *sorted(f"docs/{path.name}" for path in CHECKOUT.glob("docs/*.md"))):
        text = (CHECKOUT / page).read_text()
        for found in re.finditer(r"^```python\n(.*?)^```", text, re.S | re.M):
            line = text.count("\n", 0, found.start()) + 1
            yield pytest.param("\n" * line + found[1], page, id=f"{page}:{line}")


@pytest.mark.parametrize(("source", "page"), list(blocks()))
def test_example_in_the_manual(source, page, tmp_path, monkeypatch, capsys):
    """Each block stands alone, and a comment after a `print` is what it prints."""
    for name in set(OPTIONAL) & set(re.findall(r"^(?:import|from) (?:libgpu\.)?(\w+)", source, re.M)):
        module = pytest.importorskip(name)
        if name == "torch" and "cuda" in source and not module.cuda.is_available():
            pytest.skip("PyTorch has no CUDA GPU")
    monkeypatch.chdir(tmp_path)
    exec(compile(source, page, "exec"), {"__name__": "__main__"})
    printed = capsys.readouterr().out.splitlines()
    promised = re.findall(r"^ *print\(.*\)  # (.*)$", source, re.M)
    assert [line for line in promised if line not in printed] == [], printed
