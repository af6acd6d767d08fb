"""Machines other than one H100 with a new driver."""

import json
import shutil
import subprocess

import pytest
from standing_in import BUILD, FOLDER, HERE, every_engine, gpucli, python

LARGE_JOB = ("gemm", "bench", "--size", 64, "--json")


def test_the_stand_in_has_replaced_the_whole_runtime():
    symbols = subprocess.check_output(["nm", "--defined-only", FOLDER / "libgpu.so.1"], text=True)
    assert "libcudart_static" not in symbols


@pytest.mark.parametrize("gpu", ["75", "80", "100", "120"])
def test_every_launch_suits_the_gpu(gpu):
    done = every_engine("cuda", gpu)
    assert "launch" in done.events
    assert done.faults == []


def test_other_gpus_leave_the_first_alone_and_are_each_set_up():
    done = every_engine("cuda:1 cuda:2 cuda:3", "90,90,90,86")
    assert [event for event in done.events if event.startswith("context")] == [f"context on {n}" for n in (1, 2, 3)]
    assert done.faults == []


def test_the_thread_keeps_its_own_gpu():
    program = """
        import ctypes
        runtime, current = ctypes.CDLL("libruntime.so"), ctypes.c_int()
        runtime.cudaSetDevice(2)
        for device in ("cuda:0", "cuda:1"):
            (tensor.ones(9000, device=device) + 1).numpy()
            runtime.cudaGetDevice(ctypes.byref(current))
            print(current.value)
    """
    assert python(program, "90,90,90").out.split() == ["2", "2"]


def test_another_threads_capture_is_never_broken():
    done = every_engine("cuda cuda", "90", STAND_IN_CAPTURING=1)
    assert done.faults == []
    assert done.events.count("cuBLAS handle") == 1


def test_the_end_of_a_loan_waits_for_the_borrower():
    program = """
        import os
        values = tensor.ones(4, device="cuda")
        loan = values.__dlpack__()
        open(os.environ["STAND_IN_LOG"], "w").close()
        del loan
        os._exit(0)
    """
    assert python(program).events == ["waited for all"]


@pytest.mark.parametrize(
    ("gpus", "variables", "cause"),
    [
        ("90", {"STAND_IN_DRIVER": 11080}, "the NVIDIA driver supports CUDA 11.8"),
        ("130", {"STAND_IN_OLD_COMPILER": 1}, "cannot compile the PTX"),
        ("61", {}, "libgpu needs sm_75 or later"),
        ("-90", {}, "the device is busy"),
    ],
)
def test_an_unusable_gpu_is_a_warning_by_default_and_an_error_by_name(gpus, variables, cause):
    done = gpucli(*LARGE_JOB, gpus=gpus, **variables)
    report = json.loads(done.out)
    assert report["device"] == "cpu"
    assert [cause in warning for warning in report["warnings"]] == [True]
    assert done.err.count(cause) == 1
    assert "launch" not in done.events

    refused = gpucli(*LARGE_JOB, "--device", "cuda", gpus=gpus, check=False, **variables)
    assert refused.status == 1
    assert cause in refused.err

    from_python = python("print((tensor.ones(2) + tensor.ones(2, device='cpu')).numpy())", gpus, **variables)
    assert from_python.out == "[2. 2.]\n"
    assert from_python.err.count("GpuWarning") == from_python.err.count(cause) == 1


def test_a_machine_without_a_gpu_gives_no_warning():
    assert gpucli(*LARGE_JOB, gpus="").err == ""


def test_the_default_device_passes_over_an_unusable_gpu():
    done = python("print(tensor.ones(2).device)", "-90,61,86")
    assert (done.out, done.err) == ("cuda:2\n", "")


def test_machine_code_needs_no_compiler_in_the_driver():
    assert python("print(tensor.ones(2).device)", "90", STAND_IN_OLD_COMPILER=1).out == "cuda:0\n"


def test_cublas_is_found_in_its_python_package_and_under_cuda_home(tmp_path):
    program = "libgpu.gemm(np.ones((99, 99)), np.ones((99, 99)), device='cuda', algorithm='cublas')"
    (cublas,) = (FOLDER / "toolkit/lib64").iterdir()
    assert "cuBLAS handle" in python(program).events

    package = "cublas" if cublas.suffix == ".12" else f"cu{cublas.suffix[1:]}"
    for folder, file in [("libgpu/lib", FOLDER / "libgpu.so.1"), (f"nvidia/{package}/lib", cublas)]:
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(file, tmp_path / folder)
    assert "cuBLAS handle" in python(program, CUDA_HOME="", GPU_LIBRARY=tmp_path / "libgpu/lib/libgpu.so.1").events


def test_a_gpu_that_is_newer_than_nvcc_gets_ptx(tmp_path):
    cache = (BUILD / "CMakeCache.txt").read_text()
    compiler = next(line for line in cache.splitlines() if line.startswith("CMAKE_CUDA_COMPILER:"))
    options = ["-DGPU_BUILD_TESTS=OFF", "-DGPU_CUDA_MACHINE_CODE=90;990", f"-D{compiler}"]
    subprocess.run(["cmake", "-S", HERE.parents[1], "-B", tmp_path, *options], check=True)
    commands = (tmp_path / "compile_commands.json").read_text()
    assert "code=sm_90 " in commands
    assert "sm_990" not in commands
