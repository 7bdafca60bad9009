"""Loading a kernel before it is needed."""

import numpy as np

from heldout.importance.ensembles.ensemble import Ensemble
from heldout.importance.ensembles.nodes import from_nodes


def warm_kernel(*, boxes: bool) -> None:
    """Load or compile the kernel for small trees, or else the one for all others. Any thread may call this."""
    is_leaf, zeros = np.array([False, True, True]), np.zeros(3, int)
    stump = from_nodes(is_leaf, zeros + 1, zeros + 2, zeros, zeros, zeros, zeros)
    Ensemble(stump, single=True).predict(np.zeros((2, 2)), [[0] if boxes else [0, 1]], threads=1)
