"""The MLP as a scikit-learn classifier and regressor. They need scikit-learn 1.6 or later."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from libgpu import mlp
from libgpu._arrays import Array, Shape
from libgpu._errors import ArgumentError, Interrupted
from libgpu._frames import is_frame
from libgpu._generated_enums import MlpOptimizer, MlpRecipe, MlpScaling, MlpSchedule, Precision
from libgpu._generated_options import NETWORK_KEYWORDS
from libgpu._typing import Dynamic

__all__ = ["MLPClassifier", "MLPRegressor"]

_FEATURES = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}
# These suit small tables better than the defaults of mlp.train do.
_NETWORK = {"hidden": (128,), "epochs": 100, "optimizer": "adam"}


def _has_only_numbers(samples: Dynamic) -> bool:
    return not is_frame(samples) or all(dtype.kind in "biuf" for dtype in samples.dtypes)


class _Estimator(BaseEstimator):  # type: ignore[misc, unused-ignore]
    _takes_frames = False

    def __init__(
        self,
        hidden: Shape | None = None,
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        optimizer: MlpOptimizer | None = None,
        learning_rate: float | None = None,
        schedule: MlpSchedule | None = None,
        momentum: float | None = None,
        weight_decay: float | None = None,
        scaling: MlpScaling | None = None,
        precision: Precision | None = None,
        shuffle: bool | None = None,
        recipe: MlpRecipe = "auto",
        members: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.scaling = scaling
        self.precision = precision
        self.shuffle = shuffle
        self.recipe = recipe
        self.members = members
        self.class_weight = class_weight
        self.time_limit = time_limit
        self.random_state = random_state
        self.device = device

    def _checked(self, X: Dynamic, y: Dynamic, **rules: bool) -> tuple[Dynamic, Array]:
        self.__dict__.pop("model_", None)
        self._takes_frames = not _has_only_numbers(X)
        if not self._takes_frames:
            X, y = validate_data(self, X, y, **_FEATURES, **rules)
            return X, y
        validate_data(self, X, y, skip_check_array=True)
        y = check_array(y, ensure_2d=False, dtype=np.float64 if rules else None, input_name="y")
        check_consistent_length(X, y)
        return X, y if rules else column_or_1d(y, warn=True)

    def _train(self, X: Dynamic, y: Array, **own: Dynamic) -> None:
        # Not get_params, to which a subclass may have added its own.
        settings = {name: getattr(self, name) for name in _Estimator._get_param_names()}
        settings = {name: value for name, value in settings.items() if value is not None and name != "class_weight"}
        if self.members is None and (self.recipe == "original" or not NETWORK_KEYWORDS.isdisjoint(settings)):
            settings = _NETWORK | settings
        seed = check_random_state(settings.pop("random_state", None)).randint(2**32, dtype=np.int64)
        try:
            self._keep(mlp.train(X, y, holdout=0, seed=seed, **settings, **own))
        except Interrupted as interrupted:
            if interrupted.result is not None:
                self._keep(interrupted.result)
                interrupted.result = self
            raise

    def _keep(self, model: mlp.Model) -> None:
        self.loss_curve_ = [epoch.loss for epoch in model.history]
        self.model_ = model

    def _predictions(self, X: Dynamic) -> mlp.Predictions:
        check_is_fitted(self)
        rules = {"skip_check_array": True} if self._takes_frames else _FEATURES
        return self.model_.predict(validate_data(self, X, reset=False, **rules), device=self.device)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Dynamic:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class MLPClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc, unused-ignore]
    """A classifier of ReLU layers. It takes NaN for a missing value, and frames with text, categories and dates.

    The parameters are those of `libgpu.mlp.train`. By default it is an ensemble that suits the data. With any parameter
    of a single network it is one, by default of 128 units that Adam trains for 100 epochs. After Ctrl-C it is fitted as
    far as it got. `class_weight` is "balanced", or a weight for some labels.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        model_: The `libgpu.mlp.Model`, whose classes are places in `classes_`.
        loss_curve_: The training loss of each epoch.
        n_features_in_: The number of features.
    """

    def fit(self, X: Dynamic, y: Dynamic) -> "MLPClassifier":
        """Trains a new model on the rows of `X`."""
        X, y = self._checked(X, y)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ArgumentError("y has only one class; a classifier needs two")
        self.classes_ = classes
        weights = None
        if self.class_weight is not None:
            weights = dict(enumerate(compute_class_weight(self.class_weight, classes=classes, y=y)))
        self._train(X, labels, task="classification", class_weights=weights)
        return self

    def predict_proba(self, X: object) -> Array:
        """The probability of each class, with a row for each of `X`."""
        return self._predictions(X).probabilities[:, self.model_.classes.argsort()]

    def predict_log_proba(self, X: object) -> Array:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logarithms: Array = np.log(self.predict_proba(X))
        return logarithms

    def predict(self, X: object) -> Array:
        """The likeliest class of each row."""
        places = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[places]
        return labels


class MLPRegressor(RegressorMixin, _Estimator):  # type: ignore[misc, unused-ignore]
    """A regressor for one target or several, with the parameters and the inputs of `MLPClassifier`.

    Attributes:
        model_: The `libgpu.mlp.Model`.
        loss_curve_: The training loss of each epoch.
        n_features_in_: The number of features.
    """

    def fit(self, X: Dynamic, y: Dynamic) -> "MLPRegressor":
        """Trains a new model on the rows of `X`."""
        if self.class_weight is not None:
            raise ArgumentError("a regressor has no classes to weigh")
        X, y = self._checked(X, y, multi_output=True, y_numeric=True)
        self._train(X, y.astype(np.float64), task="regression")
        return self

    def predict(self, X: object) -> Array:
        """The number for each row, or a row of them for several targets."""
        return self._predictions(X).labels.copy()

    def __sklearn_tags__(self) -> Dynamic:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
