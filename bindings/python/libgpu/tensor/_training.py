"""The gradient mode, optimizers and recordings."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from libgpu._arrays import Path
from libgpu._context import Context, ContextHandle, resolve
from libgpu._errors import ArgumentError, Error
from libgpu._generated_options import AdamOptions, SgdOptions
from libgpu._native.calls import native
from libgpu._native.pointer import GRAD_ENABLED
from libgpu._native.values import Struct, wrong_type
from libgpu._options import set_keywords, takes
from libgpu.tensor._tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack


@contextlib.contextmanager
def _grad_mode(enabled: bool) -> Iterator[None]:
    token = GRAD_ENABLED.set(enabled)
    try:
        yield
    finally:
        GRAD_ENABLED.reset(token)


def no_grad() -> "contextlib._GeneratorContextManager[None]":
    """A block, or a decorator, in which this thread keeps nothing for gradients and may change leaves in place."""
    return _grad_mode(False)


def enable_grad() -> "contextlib._GeneratorContextManager[None]":
    """A block, or a decorator, that undoes `no_grad` within it."""
    return _grad_mode(True)


class Optimizer(ContextHandle):
    """What `SGD` and `Adam` share. They update distinct contiguous leaves with PyTorch's formulas."""

    _learning_rate: float

    def __init__(self) -> None:
        raise TypeError("an Optimizer is made as an SGD or an Adam")

    def _create(self, parameters: Iterable[Tensor], options: Struct) -> None:
        if isinstance(parameters, Tensor):
            raise wrong_type("parameters", "a collection of tensors", parameters)
        leaves = list(parameters)
        self._attach(native.gpu_optimizer_create(len(leaves), leaves, options))
        self._learning_rate = options.learning_rate

    def _describe(self) -> str:
        return f"learning rate {self._learning_rate:g} on {self.device}"

    @property
    def learning_rate(self) -> float:
        """It may be set at any time, and then holds for replays too."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        native.gpu_optimizer_set_learning_rate(self, value)
        self._learning_rate = float(value)

    def step(self) -> None:
        """Updates each parameter that has a gradient."""
        native.gpu_optimizer_step(self)

    def zero_grad(self) -> None:
        """Forgets the parameters' gradients."""
        native.gpu_optimizer_zero_grad(self)

    def save(self, path: Path) -> None:
        """Writes the running means, the step counts and the learning rate as safetensors, but not the parameters."""
        native.gpu_optimizer_write(self, path)

    def load(self, path: Path) -> None:
        """Restores a saved state. The algorithm, and the parameters' shapes and order, must be the same."""
        native.gpu_optimizer_read(self, path)
        self._learning_rate = native.gpu_optimizer_get_learning_rate(self)


class SGD(Optimizer):
    """Gradient descent, perhaps with momentum."""

    @takes(SgdOptions)
    def __init__(
        self, parameters: Iterable[Tensor], learning_rate: float | None = None, **keywords: "Unpack[SgdOptions]"
    ) -> None:
        """Without a `learning_rate`, it takes the library's default, which the property of that name then shows."""
        options = set_keywords(native.gpu_optimizer_options_init(), SgdOptions, keywords)
        self._create(parameters, options.set(algorithm="sgd", learning_rate=learning_rate))


class Adam(Optimizer):
    """Adam, which with `decoupled_weight_decay` is AdamW."""

    @takes(AdamOptions)
    def __init__(
        self,
        parameters: Iterable[Tensor],
        learning_rate: float | None = None,
        *,
        betas: tuple[float, float] | None = None,
        **keywords: "Unpack[AdamOptions]",
    ) -> None:
        """`betas` holds the options beta1 and beta2. It and `learning_rate` take the library's defaults if left out."""
        beta1, beta2 = (None, None) if betas is None else betas
        options = set_keywords(native.gpu_optimizer_options_init(), AdamOptions, keywords)
        self._create(parameters, options.set(algorithm="adam", learning_rate=learning_rate, beta1=beta1, beta2=beta2))


class Recording(ContextHandle):
    """Tensor operations, backward passes and optimizer steps that are repeated with one launch. `record` makes one.

    A replay works on the same tensors: `assign` new inputs to those before it, and read its results from those that
    were made while recording. Whatever came from the host, such as a number, is a constant of the recording, but
    random operations draw fresh numbers.
    """

    def __init__(self) -> None:
        raise TypeError("a Recording is made by `with record() as recording:`")

    def replay(self) -> None:
        """Does the recorded work again."""
        if self.closed:
            raise ArgumentError("the Recording is closed, or its block has not ended well")
        native.gpu_recording_replay(self)


@contextlib.contextmanager
def record(*, device: str | None = None, context: Context | None = None) -> Iterator[Recording]:
    """A block whose tensor operations on the context run as usual and are noted.

    Other threads wait for the context meanwhile. What no replay could follow is refused: reading a tensor on the host,
    as by `item`, `numpy` or an index of booleans, and `gemm`, in place of which `@` serves.
    """
    home = resolve(device, context)
    recording = Recording.__new__(Recording)
    with home.turn.lock:
        native.gpu_recording_begin(home)
        try:
            yield recording
        except BaseException:
            # The block's own exception says more than one about an unfinished recording would.
            with contextlib.suppress(Error):
                native.gpu_recording_end(home)
            raise
        recording._attach(native.gpu_recording_end(home))
