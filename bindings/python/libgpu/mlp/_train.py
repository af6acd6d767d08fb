"""Training."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from libgpu._arrays import Path, Shape, counted
from libgpu._context import Context, resolve
from libgpu._gemm import Precision
from libgpu._native.calls import native
from libgpu._native.values import wrong_type
from libgpu._progress import ProgressCallback, Watch
from libgpu.mlp._dataset import Dataset, as_dataset
from libgpu.mlp._model import Epoch, Model, epoch_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Optimizer = Literal["sgd", "momentum", "adam"]
Schedule = Literal["constant", "linear", "cosine"]
Scaling = Literal["auto", "columns", "shared", "none"]


def train(
    data: "Dataset | ArrayLike",
    labels: "ArrayLike | None" = None,
    *,
    hidden: Shape | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    optimizer: Optimizer | None = None,
    learning_rate: float | None = None,
    schedule: Schedule | None = None,
    momentum: float | None = None,
    weight_decay: float | None = None,
    holdout: float | None = None,
    scaling: Scaling | None = None,
    precision: Precision | None = None,
    seed: int | None = None,
    shuffle: bool | None = None,
    limit: int | None = None,
    kernel: Literal["auto", "fused", "general"] = "auto",
    test: Dataset | None = None,
    resume: Model | None = None,
    checkpoint: Path | None = None,
    progress: ProgressCallback | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    device: str | None = None,
    context: Context | None = None,
) -> Model:
    """Trains a classifier. Ctrl-C raises `libgpu.Interrupted`, whose `result` is a model that can be resumed.

    A setting left as None is that of the resumed model, or else the default that is given here.

    Args:
        hidden: The width of each hidden layer: one of 1,024. With `()` the model is linear.
        epochs: 10. Those that a resumed model has had count too.
        batch_size: 32.
        optimizer: "sgd".
        learning_rate: 0.01, or 0.001 for "adam".
        schedule: How the rate falls towards 0 from epoch to epoch: "constant".
        momentum: Of "momentum", and Adam's first beta: 0.9.
        weight_decay: Added to the gradient, or for "adam" decoupled as in AdamW: 0.
        holdout: The share of each class that is kept out of training, to test on: 0.2, or 0 with `test`.
        scaling: How numbers are standardised: "auto", which is "shared" for pixels and otherwise "columns".
        precision: "float32".
        seed: Of the weights, the holdout and the order of rows: 0.
        shuffle: True.
        limit: Only this many first rows are used.
        resume: Goes on from this model, with the same data and device to the very result of an unbroken run.
        checkpoint: The model is kept in this file as it trains. If it exists, it takes the place of `resume`.
        progress: Its value is the epoch's mean loss so far.
        on_epoch: Called after each epoch. Raising StopIteration there ends the training.
    """
    if resume is not None and not isinstance(resume, Model):
        raise wrong_type("resume", "an mlp.Model", resume)
    watch = Watch(progress)
    options = native.gpu_mlp_options_init() if resume is None else native.gpu_mlp_model_get_options(resume)
    if hidden is not None:
        count, widths = counted(hidden, "hidden")
        options.set(hidden_count=count, hidden=widths)
    options.set(epochs=epochs, batch=batch_size, optimizer=optimizer, learning_rate=learning_rate, schedule=schedule)
    options.set(momentum=momentum, weight_decay=weight_decay, holdout=holdout, scaling=scaling, precision=precision)
    options.set(seed=seed, shuffle=None if shuffle is None else bool(shuffle), limit=limit, kernel=kernel, test=test)
    options.set(checkpoint_path=checkpoint)
    options.set(progress=watch.progress(), on_epoch=watch.relay("on_epoch", on_epoch, "mlp_epoch", epoch_of))
    trained = native.gpu_mlp_train(resolve(device, context), as_dataset(data, labels), options, watch=watch)
    return watch.finish(Model._adopt(trained), native.gpu_mlp_model_get_info(trained).warnings)
