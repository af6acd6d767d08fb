"""Trained networks, and their predictions."""

import contextlib
import ctypes
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from libgpu._arrays import Array, Path, frozen
from libgpu._context import Context, resolve_job
from libgpu._errors import warn
from libgpu._generated_options import KEYWORDS, NETWORK_KEYWORDS, MlpOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._options import is_switch
from libgpu.mlp._dataset import Dataset, as_dataset
from libgpu.mlp._reports import (
    NO_CLASSES,
    Epoch,
    Predictions,
    Score,
    TrainingReport,
    epoch_of,
    predictions_of,
    score_of,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Layer(NamedTuple):
    """It computes `inputs @ weights.T + bias`."""

    weights: Array
    bias: Array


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
    """A network or an ensemble, with its scaling, classes and training state. It never changes, and can be pickled."""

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
        self._info = info.pick("features", "label_column", "label_name", "epochs", "members", "is_finished")
        self._targets: tuple[str, ...] = info.texts("target_names", info.targets)
        count = info.important_columns
        columns = zip(info.texts("importance_names", count), info.integers("importance_columns", count), strict=True)
        self._importances = {
            name or column: value
            for (name, column), value in zip(columns, info.array("importances", count).tolist(), strict=True)
        }
        self._places = frozen(np.arange(info.classes))
        self._row_shape = (1, info.features) if info.takes_only_numbers else None
        self._answers_type = ctypes.c_double * self._widths[-1]
        report = info.pick(*(item.name for item in fields(TrainingReport)))
        self._report = TrainingReport(**report) if info.kernel else None

    def _describe(self) -> str:
        networks = f"{self.members} networks" if self.members else "-".join(map(str, self._widths))
        return f"{networks}, {self._info['epochs']} epochs"

    @property
    def widths(self) -> tuple[int, ...]:
        """The widths of the input, each hidden layer and the output. An ensemble gives its first member's."""
        return self._widths

    @property
    def classes(self) -> Array:
        """The labels that it tells apart, as numbers if that loses no spelling, and otherwise as strings."""
        return self._classes

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of the numbers that it predicts, which may be empty strings. A classifier has none."""
        return self._targets

    @property
    def members(self) -> int:
        """The networks of an ensemble, or 0 for a single network."""
        return int(self._info["members"])

    @property
    def is_finished(self) -> bool:
        """False if training was stopped, and can be resumed."""
        return bool(self._info["is_finished"])

    @property
    def score(self) -> Score | None:
        """How good it is on the test data, the rows held back or its folds; None if it was not tested."""
        return score_of(native.gpu_mlp_model_get_score(self))

    @property
    def importances(self) -> dict[str | int, float]:
        """How much the squared error grows when a column is shuffled, as a share of the baseline's.

        A column goes by its name, or else its number, and the most important comes first. Images have none.
        """
        return dict(self._importances)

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
            if name not in ("kernel", "checkpoint", "time_limit", "members"):  # A model does not keep these.
                value = getattr(options, c_name)
                settings[name] = bool(value) if is_switch(MlpOptions, name) else value
        settings["limit"] = options.limit or None
        settings["class_weights"] = options.class_weights
        unused = NETWORK_KEYWORDS if self.members else frozenset()
        # NaN is the C ABI's way to leave a number unset.
        return {name: None if value != value else value for name, value in settings.items() if name not in unused}

    def layers(self) -> list[Layer]:
        """A copy of a single network's weights. The first layer takes inputs that have been scaled."""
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
        """Answers samples, and with labels also measures how well. `path` gets the answers too, as CSV or TSV."""
        if type(data) is np.ndarray and data.shape == self._row_shape and labels is None and path is None:
            if device is not None or context is not None:
                resolve_job(device, context)
            if data.dtype.kind == "f" and (answer := self._predict_row(data)) is not None:
                return answer
        found = native.gpu_mlp_predict(resolve_job(device, context), self, as_dataset(data, labels))
        if path is not None:
            native.gpu_mlp_predictions_write(found, path)
        info = native.gpu_mlp_predictions_get_info(found)
        warn(info.warnings)
        score = score_of(native.gpu_mlp_predictions_get_score(found)) if info.labelled else None
        return predictions_of(info, score, self._classes)

    def _predict_row(self, row: Array) -> Predictions | None:
        """One row takes less time than the general call's preparation. None leaves an error for that call to report."""
        start = time.perf_counter()
        pointer, written = self._open(), self._answers_type()
        values = row.astype(np.float64).tobytes()
        if native.gpu_mlp_predict_row.raw(pointer.address, values, row.size, written, len(written)):
            return None
        answers = np.frombuffer(bytes(written))
        result = object.__new__(Predictions)  # Its own constructor would take a quarter of the time.
        if self._targets:
            vars(result).update(NO_CLASSES, labels=answers if len(answers) == 1 else answers[None])
        else:
            best = answers.argmax()
            vars(result).update(
                labels=self._classes[best : best + 1],
                indices=self._places[best : best + 1],
                probabilities=frozen(answers.astype(np.float32))[None],
            )
        vars(result)["seconds"] = time.perf_counter() - start
        return result

    def write(self, path: Path) -> None:
        """Writes safetensors, with all that resuming needs."""
        native.gpu_mlp_model_write(self, path)

    def write_plot(self, path: Path) -> None:
        """Writes the curves of loss and of accuracy or R², as SVG."""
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
