"""Training and using a classifier of ReLU layers with softmax cross-entropy."""

from libgpu._names import publish as _publish
from libgpu.mlp._dataset import Dataset
from libgpu.mlp._model import Epoch, Layer, Model, Predictions, TrainingReport
from libgpu.mlp._train import train

__all__ = ["Dataset", "Epoch", "Layer", "Model", "Predictions", "TrainingReport", "train"]
_publish(__name__)
