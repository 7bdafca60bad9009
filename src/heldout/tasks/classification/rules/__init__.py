"""The shared rules, with those that only classes have in their places."""

from heldout.rules.shared import GOOD, HONEST, LEARNED, WRONG
from heldout.tasks.classification.rules.costly_cutoff import costly_cutoff
from heldout.tasks.classification.rules.doubtful_labels import doubtful_labels
from heldout.tasks.classification.rules.miscalibrated import miscalibrated
from heldout.tasks.classification.rules.rare_class import rare_class

RULES = (*HONEST, *GOOD, rare_class, doubtful_labels, costly_cutoff, miscalibrated, *WRONG, *LEARNED)
