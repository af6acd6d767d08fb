"""Gives PyTorch's float32 products on a GPU to libgpu wherever that is faster than cuBLAS, and loads MLP ensembles.

After `enable()`, `matmul`, `linear`, `bmm`, `einsum` and their gradients are affected, since PyTorch makes them all
from the four operators that this module replaces. It needs PyTorch 2.9 or later.
"""

import threading
import warnings
from collections.abc import Callable
from typing import Any

import torch

from libgpu import _torch_products
from libgpu._errors import Error
from libgpu._native.values import wrong_type
from libgpu._torch_ensemble import Ensemble
from libgpu._typing import Dynamic

__all__ = ["Ensemble", "disable", "enable", "is_enabled"]

_DISPATCH_KEY = "CUDA"
_RANKS = {"mm": 2, "addmm": 2, "bmm": 3, "baddbmm": 3}
_LARGEST_SCALAR = 3e38

_lock = threading.Lock()
_library: Dynamic = None
_log: Callable[[str], object] | None = None


def _can_hold(out: Dynamic, shape: tuple[int, ...], a: Dynamic, inputs: tuple[Dynamic, ...]) -> bool:
    if out.shape != shape or out.dtype is not a.dtype or out.device != a.device or not out.is_contiguous():
        return False
    return all(each.untyped_storage().data_ptr() != out.untyped_storage().data_ptr() for each in inputs)


def _can_add(addend: Dynamic, shape: tuple[int, ...], a: Dynamic) -> bool:
    sizes = zip(addend.shape[::-1], shape[::-1], strict=False)
    fits = addend.ndim <= len(shape) and all(own in (1, wanted) for own, wanted in sizes)
    return fits and addend.dtype is a.dtype and addend.device == a.device


def _try_product(
    name: str, tensors: tuple[Dynamic, ...], beta: Dynamic = 1, alpha: Dynamic = 1, out: Dynamic = None
) -> Dynamic:
    """The operator's result, or None for whatever PyTorch is to compute or to refuse."""
    a, b = tensors[-2:]
    queue = _torch_products.queue_for(a, b)
    if queue is None or not a.ndim == b.ndim == _RANKS[name]:
        return None
    plan = queue.plan(a, b)
    if plan is None or not plan.beats_cublas or a.shape[:-2] != b.shape[:-2]:
        return None
    addend = tensors[0] if len(tensors) == 3 else None
    if (
        torch.backends.cuda.matmul.fp32_precision == "tf32"
        or not all(isinstance(each, (int, float)) and abs(each) < _LARGEST_SCALAR for each in (alpha, beta))
        or (addend is not None and not _can_add(addend, plan.shape, a))
        or (out is not None and not _can_hold(out, plan.shape, a, tensors))
    ):
        return None

    c = a.new_empty(plan.shape) if out is None else out
    if addend is None or beta == 0:
        queue.run(plan, a, b, c, alpha)
    elif beta == 1 and addend.shape == plan.shape[-1:] and addend.is_contiguous():
        queue.run(plan, a, b, c, alpha, bias=addend)
    else:
        queue.run(plan, a, b, c.copy_(addend), alpha, beta)
    if _log is not None:
        _log(f"libgpu took {name} of {tuple(a.shape)} and {tuple(b.shape)} on {a.device}")
    return c


def _replacement(name: str, original: Dynamic) -> Callable[..., Any]:
    def kernel(keys: object, *tensors: Dynamic, **keywords: Dynamic) -> Dynamic:
        product = _try_product(name, tensors, **keywords)
        return original.call_boxed(keys, *tensors, **keywords) if product is None else product

    return kernel


def enable(*, log: Callable[[str], object] | None = None) -> None:
    """From now on, in every thread, PyTorch's float32 products use libgpu where it is faster.

    They run on PyTorch's current stream, and can be captured in CUDA graphs. Other types and shapes, and all products
    while TF32 is allowed, go on to PyTorch's own kernels. A second call only changes `log`.

    Args:
        log: A function such as `print`, which gets a line for each product that libgpu takes.
    """
    global _library, _log
    if log is not None and not callable(log):
        raise wrong_type("log", "a function or None", log)
    if not hasattr(torch.library, "get_kernel"):
        raise Error(f"libgpu.torch needs PyTorch 2.9 or later, and this is {torch.__version__}")
    with _lock:
        _log = log
        if _library is not None:
            return
        library = torch.library.Library("aten", "IMPL")
        # A PyTorch without CUDA has no such products.
        for name in _RANKS if torch.backends.cuda.is_built() else ():
            for operator in (name, f"{name}.out"):
                kernel = _replacement(name, torch.library.get_kernel(f"aten::{operator}", _DISPATCH_KEY))
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                    library.impl(operator, kernel, _DISPATCH_KEY, with_keyset=True)
        _library = library


def disable() -> None:
    """Gives the products back to PyTorch, and frees libgpu's workspace. Graphs that were captured stay valid."""
    global _library, _log
    with _lock:
        if _library is not None:
            _library._destroy()
        _library = _log = None
        _torch_products.queues.clear()


def is_enabled() -> bool:
    """Whether `enable` is in effect."""
    return _library is not None
