"""Products of PyTorch's tensors: queued straight on its current stream, and with gradients.

Nothing here is called before the program has imported PyTorch.
"""

import ctypes
import functools
import math
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from libgpu._context import Context
from libgpu._errors import ArgumentError, NoDeviceError
from libgpu._matrices import Matrices, describe, shape_of_product
from libgpu._native.calls import check, native
from libgpu._native.types import ENUMS
from libgpu._native.values import Struct, choose
from libgpu._typing import Dynamic

_FLOAT32 = np.dtype(np.float32)
_MOST_PLANS = 4096


class Plan(NamedTuple):
    """A product with all but its addresses and scalars, whose result is contiguous."""

    product: Struct
    shape: tuple[int, ...]
    beats_cublas: bool


class Queue:
    """A context on one of PyTorch's streams, so that nothing needs to be ordered and its allocator stays right."""

    def __init__(self, device: int, stream: int) -> None:
        self._context = Context(f"cuda:{device}", stream=stream)._open()
        self._plans: dict[object, Plan | None] = {}
        self._lock = threading.Lock()
        self._multiply = native.gpu_gemm_multiply.raw

    def plan(self, a: Dynamic, b: Dynamic) -> Plan | None:
        """For float32 tensors of rank 2 or more. None if their shapes do not fit, or their strides need a copy."""
        key = (a.shape, a.stride(), b.shape, b.stride())
        try:
            return self._plans[key]
        except KeyError:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[key] = self._make_plan(*map(tuple, key))
            return plan

    def _make_plan(self, *layouts: tuple[int, ...]) -> Plan | None:
        def matrices(shape: tuple[int, ...], strides: tuple[int, ...]) -> Matrices:
            return Matrices(0, shape, tuple(_FLOAT32.itemsize * each for each in strides), None, _FLOAT32, False)

        a, b = matrices(*layouts[:2]), matrices(*layouts[2:])
        try:
            shape = shape_of_product(a.shape, b.shape)
        except ArgumentError:
            return None
        product = describe(a, b, matrices(shape, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))))
        if product is None:
            return None
        with self._lock:
            return Plan(product, shape, bool(native.gpu_gemm_beats_cublas(self._context, product)))

    def run(
        self, plan: Plan, a: Dynamic, b: Dynamic, c: Dynamic, alpha: float = 1, beta: float = 0, bias: Dynamic = None
    ) -> None:
        product = plan.product.raw
        with self._lock:
            product.a, product.b, product.c = a.data_ptr(), b.data_ptr(), c.data_ptr()
            product.alpha, product.beta, product.bias = alpha, beta, None if bias is None else bias.data_ptr()
            check(self._multiply(self._context.address, ctypes.addressof(product), None))


queues: dict[tuple[int, int], Queue | None] = {}


def queue_for(a: Dynamic, b: Dynamic) -> Queue | None:
    """That of the current stream, if both tensors are float32 and on one GPU that the library can use."""
    torch = sys.modules["torch"]
    device = a.get_device()
    if a.dtype is not torch.float32 or b.dtype is not torch.float32 or not a.is_cuda or b.get_device() != device:
        return None
    key = (device, torch._C._cuda_getCurrentRawStream(device))  # torch.cuda.current_stream is ten times as slow.
    try:
        return queues[key]
    except KeyError:
        try:
            return queues.setdefault(key, Queue(*key))
        except NoDeviceError:
            return queues.setdefault(key, None)


def plain_product(a: Dynamic, b: Dynamic) -> Dynamic:
    """`a @ b` with the least overhead, or None if these are not ordinary float32 matrices on a GPU."""
    torch = sys.modules["torch"]
    for each in (a, b):
        is_ordinary = type(each) in (torch.Tensor, torch.nn.Parameter) and each.layout is torch.strided
        if not is_ordinary or each.ndim < 2 or each.is_neg():
            return None
    queue = queue_for(a, b)
    plan = None if queue is None else queue.plan(a, b)
    if queue is None or plan is None:
        return None
    c = a.new_empty(plan.shape)
    queue.run(plan, a, b, c)
    return c


def lendable(array: Dynamic) -> Dynamic:
    """PyTorch lends no tensor that needs a gradient, or whose conjugation or negation is only a flag."""
    return array.detach().resolve_conj().resolve_neg() if isinstance(array, sys.modules["torch"].Tensor) else array


def need_gradients(*arrays: Dynamic) -> bool:
    torch = sys.modules["torch"]
    for each in arrays:
        if isinstance(each, torch.Tensor) and each.requires_grad:
            return bool(torch.is_grad_enabled())
    return False


def _forward(state: Dynamic, multiply: Callable[..., Any], a: Dynamic, b: Dynamic) -> Dynamic:
    state.multiply = multiply
    state.save_for_backward(a, b)
    product = multiply(a, b)
    return sys.modules["torch"].from_numpy(product) if isinstance(product, np.ndarray) else product


def _backward(state: Dynamic, gradient: Dynamic) -> tuple[None, Dynamic, Dynamic]:
    a, b = state.saved_tensors

    def of(factor: Dynamic, left: Dynamic, right: Dynamic) -> Dynamic:
        # Conjugating the result, and not the other factor, conjugates alpha too.
        product = _function().apply(state.multiply, left, right).conj().sum_to_size(factor.shape)
        return product if factor.is_complex() else product.real

    conjugate = gradient.conj().contiguous()
    _, of_a, of_b = state.needs_input_grad
    return None, of(a, conjugate, b.mT) if of_a else None, of(b, a.mT, conjugate) if of_b else None


@functools.cache
def _function() -> Dynamic:
    members = {"forward": staticmethod(_forward), "backward": staticmethod(_backward)}
    return type("Gemm", (sys.modules["torch"].autograd.Function,), members)


def tracked(
    multiply: Callable[..., Any], a: Dynamic, b: Dynamic, out: Dynamic, bias: Dynamic, activation: str
) -> Dynamic:
    """The product as a node of PyTorch's graph. The bias and the activation are then PyTorch's own."""
    torch = sys.modules["torch"]
    if out is not None:
        raise ArgumentError("no gradient can flow through out; leave it out, or use torch.no_grad()")
    if not isinstance(a, torch.Tensor) or not isinstance(b, torch.Tensor):
        raise TypeError("a gradient can flow only through a product of two PyTorch tensors; use torch.no_grad()")
    shape = shape_of_product(tuple(a.shape), tuple(b.shape))
    choose(activation, ENUMS["gemm_activation"], "activation")
    # A batch times one matrix is one tall product, whose gradient needs no sum over batches.
    rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1]) if a.ndim == 1 or b.ndim <= 2 else a
    product = _function().apply(multiply, rows, b[:, None] if b.ndim == 1 else b)
    if bias is not None:
        bias = torch.as_tensor(bias, dtype=product.dtype, device=product.device)
        if bias.shape != product.shape[-1:]:
            raise ArgumentError(
                f"bias has the shape {tuple(bias.shape)}, but the product has {product.shape[-1]} columns"
            )
        product = product + bias
    if activation == "relu":
        product = product.relu()
    elif activation != "none":
        product = torch.nn.functional.gelu(product, approximate="none" if activation == "gelu" else "tanh")
    return product.reshape(shape)
