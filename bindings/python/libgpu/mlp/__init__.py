"""Classification and regression with networks of ReLU layers, alone or in an ensemble."""

from libgpu._names import publish as _publish
from libgpu.mlp._dataset import Dataset
from libgpu.mlp._model import Layer, Model
from libgpu.mlp._reports import Epoch, Predictions, Score, TrainingReport
from libgpu.mlp._train import train

__all__ = ["Dataset", "Epoch", "Layer", "Model", "Predictions", "Score", "TrainingReport", "train"]
_publish(__name__)
