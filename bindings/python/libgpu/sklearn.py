"""The MLP as a scikit-learn classifier. It needs scikit-learn 1.6 or later."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from libgpu import mlp
from libgpu._arrays import Array, Shape
from libgpu._errors import ArgumentError, Interrupted
from libgpu._generated_enums import MlpOptimizer, MlpScaling, MlpSchedule, Precision
from libgpu._typing import Dynamic

__all__ = ["MLPClassifier"]

_FEATURES = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


class MLPClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc, unused-ignore]
    """A classifier of ReLU layers. It standardises its features, and takes NaN for a missing value.

    The parameters are those of `libgpu.mlp.train`, but it uses Adam for longer by default, to suit small tables, and
    trains on every row. After Ctrl-C it is fitted as far as it got.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        model_: The `libgpu.mlp.Model`, whose classes are places in `classes_`.
        loss_curve_: The training loss of each epoch.
        n_features_in_: The number of features.
    """

    def __init__(
        self,
        hidden: Shape = (128,),
        *,
        epochs: int = 100,
        batch_size: int = 32,
        optimizer: MlpOptimizer = "adam",
        learning_rate: float | None = None,
        schedule: MlpSchedule = "constant",
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        scaling: MlpScaling = "auto",
        precision: Precision = "float32",
        shuffle: bool = True,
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
        self.random_state = random_state
        self.device = device

    def fit(self, X: Dynamic, y: Dynamic) -> "MLPClassifier":
        """Trains a new network on the rows of `X`."""
        self.__dict__.pop("model_", None)
        X, y = validate_data(self, X, y, **_FEATURES)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ArgumentError("y has only one class; a classifier needs two")
        # Not get_params, to which a subclass may have added its own.
        settings = {name: getattr(self, name) for name in MLPClassifier._get_param_names()}
        seed = check_random_state(settings.pop("random_state")).randint(2**32, dtype=np.int64)
        try:
            self._keep(mlp.train(X, labels, holdout=0, seed=seed, **settings), classes)
        except Interrupted as interrupted:
            if interrupted.result is not None:
                self._keep(interrupted.result, classes)
                interrupted.result = self
            raise
        return self

    def _keep(self, model: mlp.Model, classes: Array) -> None:
        self.classes_ = classes
        self.loss_curve_ = [epoch.loss for epoch in model.history]
        self.model_ = model

    def predict_proba(self, X: object) -> Array:
        """The probability of each class, with a row for each of `X`."""
        check_is_fitted(self)
        predictions = self.model_.predict(validate_data(self, X, reset=False, **_FEATURES), device=self.device)
        return predictions.probabilities[:, self.model_.classes.argsort()]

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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Dynamic:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
