"""Training."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from libgpu._arrays import Shape, counted
from libgpu._context import Context, resolve
from libgpu._generated_options import MlpOptions
from libgpu._native.calls import native
from libgpu._native.values import wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.mlp._dataset import Dataset, as_dataset
from libgpu.mlp._model import Epoch, Model, epoch_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


@takes(MlpOptions)
def train(
    data: "Dataset | ArrayLike",
    labels: "ArrayLike | None" = None,
    *,
    hidden: Shape | None = None,
    test: Dataset | None = None,
    resume: Model | None = None,
    progress: ProgressCallback | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[MlpOptions]",
) -> Model:
    """Trains a classifier. Ctrl-C raises `libgpu.Interrupted`, whose `result` is a model that can be resumed.

    A setting that is left out or None is that of the resumed model, or else the default.

    Args:
        hidden: The width of each hidden layer; by default one layer of 1,024. With `()` the model is linear.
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
    options.set(progress=watch.progress(), on_epoch=watch.relay("on_epoch", on_epoch, "mlp_epoch", epoch_of))
    trained = native.gpu_mlp_train(resolve(device, context), as_dataset(data, labels), options, watch=watch)
    return watch.finish(Model._adopt(trained), native.gpu_mlp_model_get_info(trained).warnings)
