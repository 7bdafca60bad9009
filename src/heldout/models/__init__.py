"""Any model behind one small interface."""

from heldout.models.build import build_model
from heldout.models.builtin import BUILTIN_MODELS, builtin_model
from heldout.models.folds import out_of_fold
from heldout.models.losses import ShuffledLosses, shuffled_losses
from heldout.models.model import Donors, Model
from heldout.models.shuffles import shuffled_predictions

__all__ = [
    "BUILTIN_MODELS",
    "Donors",
    "Model",
    "ShuffledLosses",
    "build_model",
    "builtin_model",
    "out_of_fold",
    "shuffled_losses",
    "shuffled_predictions",
]
