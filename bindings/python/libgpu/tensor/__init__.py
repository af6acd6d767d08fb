"""Float32 and int64 tensors with automatic gradients, with the meanings that PyTorch gives them."""

from libgpu._names import publish as _publish
from libgpu.tensor._creation import from_dlpack, full, normal, ones, uniform, zeros
from libgpu.tensor._files import load, load_all, save, save_all
from libgpu.tensor._functions import (
    add,
    concatenate,
    conv2d,
    cross_entropy,
    divide,
    max_pool2d,
    multiply,
    relu_backward,
    subtract,
)
from libgpu.tensor._tensor import Tensor
from libgpu.tensor._training import SGD, Adam, Optimizer, Recording, enable_grad, no_grad, record

__all__ = [
    "Adam",
    "Optimizer",
    "Recording",
    "SGD",
    "Tensor",
    "add",
    "concatenate",
    "conv2d",
    "cross_entropy",
    "divide",
    "enable_grad",
    "from_dlpack",
    "full",
    "load",
    "load_all",
    "max_pool2d",
    "multiply",
    "no_grad",
    "record",
    "normal",
    "ones",
    "relu_backward",
    "save",
    "save_all",
    "subtract",
    "uniform",
    "zeros",
]
_publish(__name__)
