"""The end of an audit's or a comparison's page: how it was done, and what to sign."""

from collections.abc import Mapping

from heldout.render import phrases
from heldout.render.blocks import Bullets, Grid, Heading, Paragraph
from heldout.render.page import Part, Section, folded, versions_sentence
from heldout.render.repeat import repeat
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.data import ModelInfo


def method_section(m: Measurements, job: str, models: Mapping[str, ModelInfo]) -> Section:
    """`models` are by what the page calls each."""
    kinds: dict[str, list[str]] = {}
    for name, column in m.data.columns.items():
        kinds.setdefault(f"{column.role}, {column.type}", []).append(name)
    columns = [[kind, words.listing(names, 60)] for kind, names in kinds.items()]
    notes = phrases.provenance(m)
    if shuffling := m.shuffling:
        shuffles = words.count(shuffling.repeats, "shuffle")
        notes.append(f"Importance: {shuffles} of {shuffling.rows:,} test rows, by the {shuffling.path} path.")
    parts: list[Part] = [Bullets(record_lines(m, models)), versions_sentence(m.versions)]
    for role, info in models.items():
        rows = [list(pair) for pair in info.parameters.items()]
        parts += folded(
            f"The {role.lower()}'s parameters", [Grid(["Parameter", "Value"], rows, 2)] if rows else []
        )
    parts += folded("The columns", [Grid(["Role and type", "Columns"], columns, 2)])
    parts += [Heading("What was decided along the way"), Bullets(notes)] if notes else []
    parts += [Heading("To repeat it"), repeat(m, job)]
    if not m.settings.examples:
        parts.append(Paragraph("Where a private value is hidden in it, put the value back first."))
    return Section("How it was done", parts)


def record_lines(m: Measurements, models: Mapping[str, ModelInfo]) -> list[str]:
    hashed = f", with the hash {m.data.hash}" if m.data.hash else ""
    return [
        f"Data: {words.count(m.data.rows, 'row')} from {m.data.source}{hashed}.",
        *(f"{role}: {info.class_name or info.name}." for role, info in models.items()),
        f"Seed: {m.settings.seed}.",
    ]
