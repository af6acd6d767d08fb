"""Calls every C function with each argument spoilt in turn. It reads their types from the Python binding's tables."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest
from libgpu._native.calls import native
from libgpu._native.functions import PARAMETERS, RETURNS
from libgpu._native.library import library
from libgpu._native.types import ENUMS, HANDLES, STRUCTS
from libgpu._native.values import NUMBERS, layout_of, parse

import libgpu
from libgpu import cipher, ising, mlp, tensor

INTERNAL = ENUMS["status"]["error_internal"]
# How the names of sizes end.
SIZES = ("count", "terms", "bytes", "capacity")


def handles(context):
    """One of each kind, as small as may be."""
    c, made = context._open(), {}
    made["context"] = c
    made["buffer"] = native.gpu_buffer_create(c, "device", 8)
    made["gemm_weights"] = libgpu.GemmWeights(np.ones((1, 1), np.float32), context=context)._open()
    libgpu.write_array("input.npy", np.ones((1, 1), np.float32))
    made["array"] = native.gpu_array_read("input.npy")
    made["tensor_file"] = native.gpu_tensor_file_read("input.npy")
    problem = made["ising_problem"] = ising.Problem("qubo", [[1]])._open()
    options = native.gpu_ising_options_init().set(replicas=1, steps=1)
    made["ising_result"] = native.gpu_ising_solve(c, problem, options)
    made["ising_replicas"] = native.gpu_ising_replicas_create(c, problem, options)
    model = made["ising_model"] = native.gpu_ising_model_create("auto")
    # The plausible number is 1, so a call on a permutation or a constraint finds one there.
    native.gpu_ising_model_add_one_of_many(model, 1, 1)
    native.gpu_ising_model_add_permutation(model, 1)
    native.gpu_ising_model_add_one_of_many(model, 1, 1)
    made["ising_answers"] = native.gpu_ising_model_solve(c, model, options)
    made["tensor"] = tensor.ones((1, 1), context=context)._open()
    made["optimizer"] = tensor.SGD([tensor.ones(1, requires_grad=True, context=context)], learning_rate=0.1)._open()
    native.gpu_recording_begin(c)
    made["recording"] = native.gpu_recording_end(c)
    data = made["mlp_data"] = mlp.Dataset([[0], [1]], [0, 1])._open()
    network = made["mlp_model"] = native.gpu_mlp_train(c, data, native.gpu_mlp_options_init().set(hidden_count=0))
    made["mlp_predictions"] = native.gpu_mlp_predict(c, network, data)
    made["cipher_key"] = native.gpu_cipher_key_create(1, ["a"], ["b"])
    text = made["cipher_text"] = cipher.Ciphertext("ab ba")._open()
    language = made["cipher_model"] = cipher.LanguageModel(["ab ba aab"], order=2)._open()
    made["cipher_analysis"] = native.gpu_cipher_analyze(text, language)
    made["cipher_solutions"] = native.gpu_cipher_solve(c, text, language, native.gpu_cipher_solve_options_init())
    words = made["cipher_words"] = cipher.WordList("ab ba")._open()
    made["cipher_matches"] = native.gpu_cipher_match(c, words, words, native.gpu_cipher_match_options_init())
    assert set(made) == HANDLES
    return made


class Caller:
    def __init__(self, device):
        self.handles = handles(libgpu.Context(device, threads=1))
        self.held = []

    def address(self, value):
        self.held.append(value)
        return ctypes.addressof(value)

    def plausible(self, kind):
        element = kind.removesuffix("[]")
        if kind in HANDLES:
            return self.handles[kind].address
        if kind in ENUMS:
            return list(ENUMS[kind].values())[1 if kind != "gemm_algorithm" else -1]
        if kind in STRUCTS:
            options = getattr(native, f"gpu_{kind}_init")()
            self.held.append(options)
            return ctypes.addressof(options.raw)
        if kind in NUMBERS or kind in ("text", "path", "callback"):
            return {"text": b"maxcut", "path": b"input.npy", "callback": None}.get(kind, 1)
        if element in NUMBERS:
            return self.address((NUMBERS[element] * 256)(*[1] * 256))
        if kind == "address":
            return self.address((ctypes.c_char * 4096)())
        return self.address(((ctypes.c_void_p if element in HANDLES else ctypes.c_char_p) * 1)(self.plausible(element)))

    def spoilt(self, kind):
        if kind in ENUMS:
            return [-1, 1000]
        if kind in ("i32", "i64"):
            return [0, -1, -(2**31)] + ([-(2**63)] if kind == "i64" else [])
        if kind in ("f32", "f64"):
            return [float("nan"), -float("inf")]
        if kind in STRUCTS:
            layout = layout_of(kind)[0]
            sizes = [-8, 0, 2**40, *range(8, ctypes.sizeof(layout), 8)]
            return [None, *(self.truncated(kind, size) for size in sizes), *self.with_bad_fields(kind)]
        if kind in ("text[]", "path[]", "tensor[]"):
            return [None, self.address((ctypes.c_void_p * 1)())]
        return [] if kind in NUMBERS else [None]

    def truncated(self, kind, size):
        """What lies past an older struct would crash whoever read it."""
        address = self.plausible(kind)
        if 0 < size < 4096:
            ctypes.memset(address + size, 0x7F, ctypes.sizeof(layout_of(kind)[0]) - size)
        ctypes.c_int64.from_address(address).value = size
        return address

    def with_bad_fields(self, kind):
        layout, fields = layout_of(kind)
        for field, field_kind in fields.items():
            if field_kind in ("i32", "i64", "f64") or field_kind in ENUMS:
                for value in (-1, 1) if field.endswith(SIZES) else (-1,):
                    address = self.plausible(kind)
                    setattr(layout.from_address(address), field, value)
                    yield address

    def sweep(self, function):
        """Yields the name of each spoilt argument, and the status."""
        choices = []
        for kind, name in parse(PARAMETERS[function]):
            kind = kind.rstrip("?")
            if kind.startswith("out "):
                choices.append((name, self.plausible("address"), [None]))
                if kind[4:] in STRUCTS:
                    choices.append(("struct_size", ctypes.sizeof(layout_of(kind[4:])[0]), [-8, 0, 8, 2**40]))
            elif name in ("stream", "managed"):
                choices.append((name, None, []))
            else:
                choices.append((name, self.plausible(kind), self.spoilt(kind)))
        for at, (name, _, values) in enumerate(choices):
            for value in values:
                print(function, name, value, flush=True)
                arguments = [usual for _, usual, _ in choices]
                arguments[at] = value
                yield name, value, getattr(native, function).raw(*arguments)


def main(device):
    for function in PARAMETERS:
        if function in RETURNS:
            continue
        caller = Caller(device)
        for name, value, status in caller.sweep(function):
            assert status != INTERNAL, (function, name, value, native.gpu_last_error())
            negative_size = name.endswith((*SIZES, "struct_size", "rank")) and value is not None and value < 0
            assert status != 0 or not negative_size, (function, name, value)
    for handle in HANDLES:
        getattr(library(), f"gpu_{handle}_destroy")(None)
    assert native.gpu_buffer_data.raw(None) is None
    assert native.gpu_gemm_algorithm_name.raw(-1) is None
    print("survived")


def test_every_function_survives_null_pointers_negative_sizes_and_older_structs(device, tmp_path):
    finished = subprocess.run([sys.executable, __file__, device], cwd=tmp_path, capture_output=True, text=True)
    calls = finished.stdout.splitlines()
    if finished.returncode != 0:
        pytest.fail(f"{calls[-1:]} ended with {finished.returncode}: {finished.stderr}")
    assert (calls[-1], len(calls) > 4 * len(PARAMETERS)) == ("survived", True), len(calls)


if __name__ == "__main__":
    main(sys.argv[1])
