"""What training and prediction report."""

import math
from dataclasses import dataclass, field, fields

import numpy as np

from libgpu._arrays import Array, frozen
from libgpu._native.values import Struct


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
    test_r2: float | None = None
    """In regression, this takes the place of the accuracy. It is None where it was not measured."""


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


@dataclass(frozen=True)
class Score:
    """How good a model is on some labelled rows. A figure that does not apply is None."""

    rows: int
    loss: float | None
    """The cross-entropy, or half the squared error of the standardised targets."""
    accuracy: float | None
    balanced_accuracy: float | None
    """The mean of the classes' recalls."""
    auc: float | None
    """The mean area under the ROC curve of each class against the rest."""
    rmse: float | None
    r2: float | None
    baseline: float
    """The accuracy of the rows' commonest class, or the RMSE of their mean."""
    beats_baseline: bool
    """Whether the model leads the baseline by more than chance would explain."""
    from_folds: bool
    """Whether each row was answered only by the members of an ensemble that held it back."""
    target_rmse: tuple[float, ...]
    target_r2: tuple[float, ...]


NO_CLASSES = {"indices": frozen(np.empty(0, np.int64)), "probabilities": frozen(np.empty((0, 0), np.float32))}


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answers for some data, and how good they are if it has labels."""

    labels: Array
    """Each row's class, as the model's `classes` has it; or its number, or its row of them for several targets."""
    indices: Array = field(repr=False)
    """The predicted class of each row, as an index into `classes`. This and the next are empty in regression."""
    probabilities: Array = field(repr=False)
    """With a row for each sample and a column for each class."""
    labelled: int = 0
    """How many rows had a label. With none, the next three and `score` are None."""
    accuracy: float | None = None
    loss: float | None = None
    confusion: Array | None = field(repr=False, default=None)
    """Counts, by true class and then by predicted class."""
    seconds: float = 0.0
    score: Score | None = field(repr=False, default=None)
    kept: dict[str, tuple[str, ...]] | None = field(repr=False, default=None)
    """The cells of the dataset's `keep_columns` by name, if it has any."""


def epoch_of(epoch: Struct) -> Epoch:
    figures = epoch.pick(*(item.name for item in fields(Epoch)))
    return Epoch(**figures | {"test_r2": None if math.isnan(epoch.test_r2) else epoch.test_r2})


def score_of(score: Struct) -> Score | None:
    if score.rows == 0:
        return None
    figures = score.pick("loss", "accuracy", "balanced_accuracy", "auc", "rmse", "r2")
    return Score(
        rows=score.rows,
        **{name: None if math.isnan(value) else value for name, value in figures.items()},
        baseline=score.baseline,
        beats_baseline=bool(score.beats_baseline),
        from_folds=bool(score.from_folds),
        target_rmse=tuple(score.array("target_rmse", score.targets).tolist()),
        target_r2=tuple(score.array("target_r2", score.targets).tolist()),
    )


def predictions_of(info: Struct, score: Score | None, classes: Array) -> Predictions:
    if info.targets:
        values = info.array("values", info.rows, info.targets)
        labels = values[:, 0] if info.targets == 1 else values
        indices, probabilities = NO_CLASSES.values()
    else:
        indices = info.array("predicted", info.rows)
        labels, probabilities = classes[indices], info.array("probabilities", info.rows, info.classes)
    names = info.texts("kept_names", info.kept_columns)
    cells = info.texts("kept_cells", info.rows * len(names))
    return Predictions(
        labels=frozen(labels),
        indices=frozen(indices),
        probabilities=frozen(probabilities),
        labelled=info.labelled,
        accuracy=None if score is None else score.accuracy,
        loss=None if score is None else info.loss,
        confusion=frozen(info.array("confusion", info.classes, info.classes)) if info.confusion else None,
        seconds=info.seconds,
        score=score,
        kept={name: cells[place :: len(names)] for place, name in enumerate(names)} or None,
    )
