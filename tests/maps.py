"""Small tables whose rows have a place."""

import numpy as np
import polars as pl

PLACE = ["c1", "c2"]


def hilly_table(rows=400, height=2.0, width=0.4, seed=0):
    """y = c0 + a landscape of hills over (c1, c2) + noise."""
    random = np.random.default_rng(seed)
    points = random.uniform([48, 8], [52, 12], (rows, 2)).round(4)
    waves = np.cos(points @ random.normal(0, 1 / width, (2, 200)) + random.uniform(0, 2 * np.pi, 200))
    c0, noise = random.normal(size=(2, rows))
    y = c0 + height * waves.sum(axis=1) / 10 + 0.3 * noise
    return pl.DataFrame({"c0": c0, "c1": points[:, 0], "c2": points[:, 1], "y": y})


def squares(table, size):
    """Each row's square, worked out without the library."""
    return np.array([f"{north // size} {east // size}" for north, east in table.select(PLACE).rows()])
