"""Training."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from libgpu._arrays import Shape, counted
from libgpu._context import Context, resolve_job
from libgpu._errors import ArgumentError
from libgpu._generated_options import NETWORK_KEYWORDS, MlpOptions
from libgpu._native.calls import native
from libgpu._native.values import wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.mlp._dataset import Dataset, as_dataset
from libgpu.mlp._model import Model
from libgpu.mlp._reports import Epoch, epoch_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def _name_of(label: object) -> str:
    """A dataset keeps boolean labels as 0 and 1."""
    return str(int(label) if isinstance(label, (bool, np.bool_)) else label)


@takes(MlpOptions)
def train(
    data: "Dataset | ArrayLike",
    labels: "ArrayLike | None" = None,
    *,
    hidden: Shape | None = None,
    weights: "ArrayLike | None" = None,
    class_weights: str | Mapping[Any, float] | None = None,
    test: Dataset | None = None,
    resume: Model | None = None,
    progress: ProgressCallback | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[MlpOptions]",
) -> Model:
    """Trains an ensemble that suits the data, or else the single network that `hidden`, `epochs` and the like describe.

    Ctrl-C raises `libgpu.Interrupted`, whose `result` is a model that can be resumed. A setting that
    is left out or None is that of the resumed model, or else the default.

    Args:
        hidden: The width of each hidden layer; by default one layer of 1,024. With `()` the model is linear.
        weights: How much each sample counts in training.
        class_weights: How much each class counts in training: "balanced", or a weight for some classes.
        test: Data on which the model is tested after each epoch.
        resume: A model to continue. With the same data and device, the result is that of an unbroken run.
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
    set_keywords(options, MlpOptions, keywords).set(test=test)
    if isinstance(class_weights, Mapping):
        class_weights = ",".join(f"{_name_of(label)}={float(weight)!r}" for label, weight in class_weights.items())
    options.set(class_weights=class_weights)
    # The library cannot see that a keyword was given if its value is the default.
    if hidden is not None or any(keywords.get(name) is not None for name in NETWORK_KEYWORDS):
        options.set(recipe="original")
    if keywords.get("members") and (keywords.get("optimizer") == "sgd" or keywords.get("schedule") is not None):
        raise ArgumentError("an ensemble's members have their own optimizer and schedule")
    options.set(progress=watch.progress(), on_epoch=watch.relay("on_epoch", on_epoch, "mlp_epoch", epoch_of))
    trained = native.gpu_mlp_train(
        resolve_job(device, context), as_dataset(data, labels, weights), options, watch=watch
    )
    return watch.finish(Model._adopt(trained), native.gpu_mlp_model_get_info(trained).warnings)
