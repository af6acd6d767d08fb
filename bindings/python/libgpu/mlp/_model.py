"""Trained networks, and their predictions."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from libgpu._arrays import Array, Path, frozen
from libgpu._context import Context, resolve
from libgpu._errors import warn
from libgpu._generated_options import KEYWORDS, MlpOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import Struct
from libgpu._options import is_switch
from libgpu.mlp._dataset import Dataset, as_dataset

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Epoch:
    """One pass over the training data. NaN stands for what was not measured."""

    number: int
    """Epochs are counted from 1."""
    loss: float
    test_loss: float
    test_accuracy: float
    """From 0 to 1, on the test data or the rows held back."""
    samples_per_second: float


@dataclass(frozen=True)
class TrainingReport:
    """The figures of the call that trained a model."""

    kernel: str
    steps: int
    training_rows: int
    test_rows: int
    seconds: float
    """The sum of the next four."""
    preparing_seconds: float
    transfer_seconds: float
    training_seconds: float
    testing_seconds: float


class Layer(NamedTuple):
    """It computes `inputs @ weights.T + bias`."""

    weights: Array
    bias: Array


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answers for some data, and how good they are if it has labels."""

    labels: Array
    """The predicted class of each row, as the model's `classes` has it."""
    indices: Array = field(repr=False)
    """The predicted class of each row, as an index into `classes`."""
    probabilities: Array = field(repr=False)
    """With a row for each sample and a column for each class."""
    labelled: int
    """How many rows had a label. With none, the next three are None."""
    accuracy: float | None
    loss: float | None
    confusion: Array | None = field(repr=False)
    """Counts, by true class and then by predicted class."""
    seconds: float


def epoch_of(epoch: Struct) -> Epoch:
    return Epoch(**epoch.pick(*(item.name for item in fields(Epoch))))


def _classes_of(names: tuple[str, ...]) -> Array:
    """Converts the names to numbers if no spelling is lost, so that they compare equal to the given labels."""
    try:
        numbers = [int(name) if name.lstrip("-").isdigit() else float(name) for name in names]
        array = np.array(numbers, np.int64 if all(isinstance(number, int) for number in numbers) else np.float64)
    except (ValueError, OverflowError):
        return np.array(names)
    is_exact = tuple(map(str, numbers)) == names and array.tolist() == numbers and len(set(numbers)) == len(names)
    return array if is_exact and np.isfinite(array).all() else np.array(names)


class Model(Handle):
    """A network, with its scaling, classes and training state. It never changes, and it can be pickled."""

    def __init__(self) -> None:
        raise TypeError("a Model comes from mlp.train or Model.read")

    @classmethod
    def read(cls, path: Path) -> "Model":
        """Reads safetensors: the library's own, or PyTorch's state dictionary of such a network."""
        return cls._adopt(native.gpu_mlp_model_read(path))

    def _attach(self, pointer: Pointer) -> None:
        super()._attach(pointer)
        info = native.gpu_mlp_model_get_info(pointer)
        self._widths: tuple[int, ...] = info.integers("widths", info.layers + 1)
        self._classes = frozen(_classes_of(info.texts("class_names", info.classes)))
        self._info = info.pick("features", "label_column", "label_name", "epochs")
        report = info.pick(*(item.name for item in fields(TrainingReport)))
        self._report = TrainingReport(**report) if info.kernel else None

    def _describe(self) -> str:
        return f"{'-'.join(map(str, self._widths))}, {self._info['epochs']} epochs"

    @property
    def widths(self) -> tuple[int, ...]:
        """The widths of the input, each hidden layer and the output."""
        return self._widths

    @property
    def classes(self) -> Array:
        """The labels that it tells apart, as numbers if that loses no spelling, and otherwise as strings."""
        return self._classes

    @property
    def num_features(self) -> int:
        """How many columns it reads. A category is one column, but several inputs."""
        return int(self._info["features"])

    @property
    def label_column(self) -> str | int | None:
        """The name, or else the number, of the training table's labels; None if they were separate."""
        return None if self._info["label_column"] < 0 else self._info["label_name"] or self._info["label_column"]

    @property
    def history(self) -> tuple[Epoch, ...]:
        """Every epoch that it has finished."""
        return tuple(epoch_of(native.gpu_mlp_model_get_epoch(self, index)) for index in range(self._info["epochs"]))

    @property
    def report(self) -> TrainingReport | None:
        """How its training went; None for a model from a file."""
        return self._report

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of `train` that it was trained with."""
        options = native.gpu_mlp_model_get_options(self)
        settings: dict[str, Any] = {"hidden": options.integers("hidden", options.hidden_count)}
        for name, (c_name, _, _) in KEYWORDS[MlpOptions].items():
            if name not in ("kernel", "checkpoint"):  # A model does not keep these.
                value = getattr(options, c_name)
                settings[name] = bool(value) if is_switch(MlpOptions, name) else value
        settings["limit"] = options.limit or None
        # NaN is the C ABI's way to leave a number unset.
        return {name: None if value != value else value for name, value in settings.items()}

    def layers(self) -> list[Layer]:
        """A copy of its weights. The first layer takes inputs that have been scaled."""
        layers = []
        for index, (inputs, units) in enumerate(zip(self._widths[:-1], self._widths[1:], strict=True)):
            layers.append(Layer(np.empty((units, inputs), np.float32), np.empty(units, np.float32)))
            native.gpu_mlp_model_get_layer(self, index, layers[-1].weights, units * inputs, layers[-1].bias, units)
        return layers

    def predict(
        self,
        data: "Dataset | ArrayLike",
        labels: "ArrayLike | None" = None,
        *,
        path: Path | None = None,
        device: str | None = None,
        context: Context | None = None,
    ) -> Predictions:
        """Classifies samples, and with labels also measures how well. `path` gets the answers too, as CSV or TSV."""
        found = native.gpu_mlp_predict(resolve(device, context), self, as_dataset(data, labels))
        if path is not None:
            native.gpu_mlp_predictions_write(found, path)
        info = native.gpu_mlp_predictions_get_info(found)
        warn(info.warnings)
        indices = frozen(info.array("predicted", info.rows))
        return Predictions(
            labels=frozen(self._classes[indices]),
            indices=indices,
            probabilities=frozen(info.array("probabilities", info.rows, info.classes)),
            labelled=info.labelled,
            accuracy=info.accuracy if info.labelled else None,
            loss=info.loss if info.labelled else None,
            confusion=frozen(info.array("confusion", info.classes, info.classes)) if info.confusion else None,
            seconds=info.seconds,
        )

    def write(self, path: Path) -> None:
        """Writes safetensors, with all that resuming needs."""
        native.gpu_mlp_model_write(self, path)

    def write_plot(self, path: Path) -> None:
        """Writes the curves of loss and accuracy, as SVG."""
        native.gpu_mlp_model_write_plot(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        with _scratch_file() as path:
            self.write(path)
            with open(path, "rb") as file:
                return Model._from_bytes, (file.read(),)

    @classmethod
    def _from_bytes(cls, content: bytes) -> "Model":
        with _scratch_file() as path:
            with open(path, "wb") as file:
                file.write(content)
            return cls.read(path)


@contextlib.contextmanager
def _scratch_file() -> Iterator[str]:
    """The C ABI reads and writes models only by path."""
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, "model.safetensors")
