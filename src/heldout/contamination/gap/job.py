"""The gap between public and fresh questions."""

from typing import Any

import polars as pl

from heldout.contamination.gap.drops import measure_gaps
from heldout.contamination.gap.record import Gaps, GapSettings
from heldout.contamination.reading.model_results import read_loglikelihoods, read_results
from heldout.jobs.versions import versions
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError


def run_gap(results: Any, loglikelihoods: Any, settings: GapSettings, source: str) -> Gaps:
    models, notes = read_results(results, settings)
    if loglikelihoods is not None:
        known = read_loglikelihoods(loglikelihoods, notes)
        models = models.drop("loglikelihood", strict=False).join(
            known, "model", how="left", maintain_order="left"
        )
        lacking = models.filter(pl.col("loglikelihood").is_null())["model"].to_list()
        if len(lacking) == len(models):
            raise HeldoutError("No model in `loglikelihood` is in the results. Spell their names alike.")
        if lacking:
            notes.append(f"No log-likelihood was given for {words.listing(lacking)}.")
        if unknown := sorted(set(known["model"]) - set(models["model"])):
            notes.append(f"There is a log-likelihood, but no result, for {words.listing(unknown)}.")
    if "family" not in models.columns:
        notes.append("A model's family is the first word of its name; a column 'family' overrides that.")
    return Gaps(
        settings=settings, source=source, notes=tuple(notes), versions=versions(), **measure_gaps(models)
    )
