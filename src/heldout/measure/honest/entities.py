"""Columns that identify a recurring thing, such as a patient or a car, when the user has named none."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.column_names import names_a_thing
from heldout.measure.study import Study
from heldout.stats.dependence import ranks
from heldout.stats.likeness import Comparer

_ROWS = 20_000
_COLUMNS_COMPARED = 80
_COLUMNS_PAIRED = 7
_FEWEST_THINGS = 10
_MANY_THINGS = 20
_LARGEST_SHARE = 0.25
_MOST_PROPOSED = 2
# How alike the rows of one thing are in another column, from 0 (as any two rows) to 1 (equal).
_SLIGHTLY_ALIKE, _ALIKE_IN_TARGET, _CLEARLY_ALIKE, _NEARLY_CONSTANT = 0.1, 0.25, 0.35, 0.8
_SAME_THING = 0.3  # two keys that are this alike within each other point at one thing
_LIKE_COUNTS = (0.67, 1.5)  # the ratio of two keys' numbers of things, if they may be the same things
_SEVERAL_COLUMNS = 3
_THINGS_OF_A_CODE = 50
_LABEL_BONUS, _DISCRETE_BONUS = 0.2, 0.1  # in choosing between keys


@dataclass(frozen=True)
class Entity:
    columns: tuple[str, ...]
    things: int
    alike: dict[str, float]
    constant: tuple[str, ...]
    is_label: bool  # it reads as a name or an id, not as a measurement
    is_discrete: bool  # text or whole numbers, which make a better key than decimals do

    @property
    def strength(self) -> float:
        return (
            float(np.mean(list(self.alike.values())))
            + _LABEL_BONUS * self.is_label
            + _DISCRETE_BONUS * self.is_discrete
        )


def find_entities(study: Study, distinct_rows: Ints, ignore: set[str]) -> list[Entity]:
    """The likeliest keys, best first. Copied rows would make every column look like one, so leave them out."""
    return _one_of_each(_candidates(study, distinct_rows, ignore))


def key_columns(study: Study) -> set[str]:
    """Every column that identifies a thing by itself, and not only the best one for each."""
    times = {
        name for name, kind in study.table.types.items() if kind == "time" or name == study.settings.time
    }
    found = _candidates(study, np.arange(len(study.table)), times)
    # A measurement that is constant within a thing, such as its age, points at it but does not name it.
    keys = [*_one_of_each(found), *(entity for entity in found if entity.is_label)]
    return {entity.columns[0] for entity in keys if len(entity.columns) == 1}


def _candidates(study: Study, distinct_rows: Ints, ignore: set[str]) -> list[Entity]:
    rows = study.sampler.draw(distinct_rows, _ROWS, "finding recurring things")
    search = _Search(study, study.sampler.random("entities").permutation(rows))
    keys = [name for name in search.codes if name not in ignore]
    singles = [found for name in keys if (found := search.examine((name,)))]
    entities = [entity for entity in singles if search.identifies(entity)]
    if not entities:
        pairs = (search.examine(pair) for pair in combinations(search.worth_pairing(keys, singles), 2))
        entities = [entity for entity in pairs if entity and search.identifies(entity)]
    return entities


class _Search:
    def __init__(self, study: Study, rows: Ints) -> None:
        self._study = study
        table = study.table.take(rows)
        self.codes: dict[str, Ints] = {}  # of the columns whose values repeat
        ranked: dict[str, Floats] = {}
        for name in [*study.descriptive, study.target]:
            values = table.numbers(name)
            distinct, codes = np.unique(values, return_inverse=True)
            repeats = 1 < len(distinct) <= len(rows) - _MANY_THINGS
            if repeats and name != study.target:
                self.codes[name] = np.where(np.isnan(values), -1, codes)
            if len(distinct) > 1 and (
                name == study.target or len(ranked) < _COLUMNS_COMPARED * (1 + repeats)
            ):
                ranked[name] = ranks(values)
        self._names = list(ranked)
        is_category = np.array([table.types[name] in {"category", "text"} for name in ranked], dtype=np.bool_)
        matrix = np.column_stack([*ranked.values()]) if ranked else np.empty((len(rows), 0))
        self._comparer = Comparer(matrix, is_category, study.sampler.random("pairs of rows"))

    def examine(self, columns: tuple[str, ...]) -> Entity | None:
        """The evidence for a key. Of a pair, each column must add something to the other."""
        orders = [columns] if len(columns) == 1 else [columns, columns[::-1]]
        groupings = [self._groups(order) for order in orders]
        sizes = np.bincount(groupings[0][groupings[0] >= 0])
        things = int((sizes > 0).sum())
        if things < _FEWEST_THINGS or sizes.max() > _LARGEST_SHARE * sizes.sum():
            return None
        is_number = self._study.table.types[columns[0]] == "number"
        found = [
            self._comparer.likeness(groups, ordered=is_number or len(columns) > 1) for groups in groupings
        ]
        measured = [likeness for likeness in found if likeness]
        others = [index for index, name in enumerate(self._names) if name not in columns]
        if not measured or not others:
            return None
        alike = np.min([likeness.alike for likeness in measured], axis=0)
        constant = np.all([likeness.constant for likeness in measured], axis=0)
        return Entity(
            columns,
            things,
            {self._names[index]: float(alike[index]) for index in others},
            tuple(self._names[index] for index in others if constant[index]),
            is_discrete=not any(self._study.table.frame[name].dtype.is_float() for name in columns),
            is_label=len(columns) == 1
            and (names_a_thing(columns[0]) or self._study.table.types[columns[0]] == "text"),
        )

    def identifies(self, entity: Entity) -> bool:
        """An ordinary category moves the target too. A thing also shows in the other columns, or its name."""
        target = self._study.target
        in_target = entity.alike.get(target, 0.0)
        in_others = float(np.mean([value for name, value in entity.alike.items() if name != target] or [0.0]))
        constants = len(set(entity.constant) - {target})
        many = entity.things >= _MANY_THINGS
        if entity.is_label:
            return constants > 0 or in_others >= _SLIGHTLY_ALIKE or in_target >= _SLIGHTLY_ALIKE
        if (
            constants >= (1 if many else _SEVERAL_COLUMNS) and in_others >= _SLIGHTLY_ALIKE
        ) or self._has_a_fingerprint(entity):
            return True
        # A number whose neighbouring values have nothing in common is a code for something.
        is_code = len(entity.columns) == 1 and self._study.table.types[entity.columns[0]] == "number"
        return many and (
            in_others >= _CLEARLY_ALIKE
            or target in entity.constant
            or (is_code and entity.things >= _THINGS_OF_A_CODE and in_target >= _ALIKE_IN_TARGET)
        )

    def _has_a_fingerprint(self, entity: Entity) -> bool:
        """Several other columns hardly vary within a thing, as when each is measured again and again."""
        return (
            sum(
                value >= _NEARLY_CONSTANT
                for name, value in entity.alike.items()
                if name != self._study.target
            )
            >= _SEVERAL_COLUMNS
        )

    def worth_pairing(self, keys: list[str], singles: list[Entity]) -> list[str]:
        strength = {entity.columns[0]: entity.strength for entity in singles}
        return sorted(keys, key=lambda name: (-strength.get(name, 0.0), -self.codes[name].max()))[
            :_COLUMNS_PAIRED
        ]

    def _groups(self, columns: tuple[str, ...]) -> Ints:
        if len(columns) == 1:
            return self.codes[columns[0]]
        first, second = (self.codes[name] for name in columns)
        joint = np.unique(first * (second.max() + 2) + second, return_inverse=True)[1]
        return np.where((first < 0) | (second < 0), -1, joint)


def _one_of_each(entities: list[Entity]) -> list[Entity]:
    """Many columns can point at one thing. Keep the best, and prefer a thing to a measurement of it."""

    def is_part_of_another(entity: Entity) -> bool:
        return not entity.is_label and any(
            other.things < entity.things
            and entity.alike.get(other.columns[0], 0) >= _NEARLY_CONSTANT
            and other.is_label
            for other in entities
        )

    chosen: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: -entity.strength):
        related = any(_overlap(entity, other) for other in chosen)
        if not related and not is_part_of_another(entity):
            chosen.append(entity)
    return chosen[:_MOST_PROPOSED]


def _overlap(entity: Entity, chosen: Entity) -> bool:
    if entity.is_label and not _LIKE_COUNTS[0] < entity.things / chosen.things < _LIKE_COUNTS[1]:
        return False
    shared = [entity.alike.get(name, 1.0) for name in chosen.columns]
    return max(*shared, *(chosen.alike.get(name, 1.0) for name in entity.columns)) >= _SAME_THING
