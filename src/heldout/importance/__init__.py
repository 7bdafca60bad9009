"""The fast permutation engine: a model's losses with columns shuffled, by the quickest path that it allows."""
