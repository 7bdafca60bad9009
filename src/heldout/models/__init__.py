"""Any model behind one small interface."""

from heldout.models.build import build_model
from heldout.models.builtin import BUILTIN_MODELS, builtin_model
from heldout.models.folds import out_of_fold
from heldout.models.model import Donors, Model

__all__ = [
    "BUILTIN_MODELS",
    "Donors",
    "Model",
    "build_model",
    "builtin_model",
    "out_of_fold",
]
