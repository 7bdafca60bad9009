"""What speaks for a key's telling things apart: its layout, how alike its rows are, and the error on new values."""

from functools import cached_property

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.keys import Key, Naming, joint_codes
from heldout.measure.honest.leaks import drop_choices
from heldout.measure.honest.places import coordinates
from heldout.measure.honest.sheet import sheet
from heldout.measure.study import Study
from heldout.stats import layout
from heldout.stats.likeness import Comparer, Likeness
from heldout.stats.recall import rise_on_new_groups

_MANY_THINGS, _CROWD = 20, 50
# How alike the rows of one thing are in another column, from 0 (as any two rows) to 1 (equal).
_SLIGHTLY_ALIKE, _ALIKE_IN_TARGET, _CLEARLY_ALIKE, _NEARLY_CONSTANT = 0.1, 0.25, 0.35, 0.8
_SEVERAL_COLUMNS = 3
_ON_A_CURVE = 0.15  # roughness
_LUCK = 1.5  # the most that chance adds to a rise, times the root of the rows behind it
_LONG_SIDE = 5  # values
_ADDED = 0.3  # of the variance that one column leaves
MOVES_THE_TARGET = 0.05  # of its variance
_MOSTLY_REPEATED = 0.3
_PROBED_ROWS, _PROBED_INPUTS, _GROUPS_KEPT = 1500, 25, 40


class Examiner:
    """What the evidence for every key of one table is drawn from."""

    def __init__(self, study: Study) -> None:
        self.study, self.sheet = study, sheet(study)
        classes = self.sheet.classes
        ranked = self.sheet.ranked | {study.target: self.sheet.target if classes is None else classes + 0.0}
        self.names, self.places = list(ranked), coordinates(study) or ()
        self._order = study.sampler.random("entities").permutation(len(self.sheet.rows))
        is_category = np.array([study.table.types[name] in {"category", "text"} for name in ranked])
        is_category[self.names.index(study.target)] |= classes is not None
        matrix = np.column_stack([*ranked.values()])[self._order]
        self._comparer = Comparer(matrix, is_category, study.sampler.random("pairs of rows"))

    def likeness(self, codes: Ints, *, ordered: bool) -> Likeness | None:
        return self._comparer.likeness(codes[self._order], ordered=ordered)

    def rise(self, codes: Ints) -> float:
        random = self.study.sampler.random("trying keys")
        rows = _some_groups(codes, random)
        groups = np.unique(codes[rows], return_inverse=True)[1]
        sheet = self.sheet
        target = self.study.actual[sheet.rows[rows]] if sheet.classes is None else sheet.target[rows]
        return rise_on_new_groups(self._inputs[rows], target, groups, random)

    @cached_property
    def _inputs(self) -> Floats:
        """A column that gives the answer away would leave no error to rise."""
        leaked, ranked = next(iter(drop_choices(self.study)), ()), self.sheet.ranked
        columns = [ranked[name] for name in self.study.inputs if name in ranked and name not in leaked]
        columns.sort(key=lambda column: -layout.explained((column * 10).astype(np.int64), self.sheet.target))
        return np.column_stack(columns[:_PROBED_INPUTS] or [np.zeros_like(self.sheet.target)])


def _some_groups(codes: Ints, random: np.random.Generator) -> Ints:
    """Rows that have a twin. Groups are drawn whole where they are small, or their twins would be lost."""
    sizes = layout.sizes(codes)
    groups = random.permutation(np.flatnonzero(sizes > 1))
    enough = max(_GROUPS_KEPT, int(np.searchsorted(np.cumsum(sizes[groups]), _PROBED_ROWS)))
    return random.permutation(np.flatnonzero(np.isin(codes, groups[:enough])))[:_PROBED_ROWS]


class Evidence:
    """Each kind is worked out only if it is asked for."""

    def __init__(self, examiner: Examiner, key: Key) -> None:
        self._examiner, self._sheet, self._target, self.key = (
            examiner,
            examiner.sheet,
            examiner.study.target,
            key,
        )
        self._type = self._sheet.table.types[key.columns[0]]
        self._is_one_column = len(key.columns) == 1 and key.part is None

    @cached_property
    def rise(self) -> float:
        return self._examiner.rise(self.key.codes)

    @property
    def sure_rise(self) -> float:
        sizes = layout.sizes(self.key.codes)
        return float(self.rise - _LUCK / np.sqrt(min(sizes[sizes > 1].sum(), _PROBED_ROWS)))

    @cached_property
    def explained(self) -> float:
        return layout.explained(self.key.codes, self._sheet.target)

    @cached_property
    def _likeness(self) -> list[Likeness]:
        """Of columns together, each must add something to the others."""
        columns = self.key.columns
        if len(columns) == 1:
            found = [self._examiner.likeness(self.key.codes, ordered=self._type == "number")]
        else:
            orders = (columns, columns[::-1])
            found = [
                self._examiner.likeness(joint_codes(self._sheet, order), ordered=True) for order in orders
            ]
        return [likeness for likeness in found if likeness]

    @cached_property
    def alike(self) -> dict[str, float]:
        if not self._likeness:
            return {}
        least = np.min([likeness.alike for likeness in self._likeness], axis=0)
        pairs = zip(self._examiner.names, least.tolist(), strict=True)
        return {name: value for name, value in pairs if name not in self.key.columns}

    @cached_property
    def constant(self) -> tuple[str, ...]:
        return tuple(
            name
            for at, name in enumerate(self._examiner.names)
            if name in self.alike and all(likeness.constant[at] for likeness in self._likeness)
        )

    @cached_property
    def _attributes(self) -> list[str]:
        """Categories nest, as districts do in a city, so one constant category alone says nothing."""
        found = [name for name in self.constant if name != self._target]
        is_nested = len(found) == 1 and self._sheet.table.types[found[0]] != "number" and not self.is_label
        return [] if is_nested else found

    @cached_property
    def roughness(self) -> float:
        """Of the target, along a number's values or in the order in which texts first occur."""
        codes = self.key.codes
        if not self._is_one_column or self._has_one_class_each:
            return 1.0
        if self._type != "number":
            first_rows = np.unique(codes, return_index=True)[1][int(codes.min() < 0) :]
            codes = np.where(codes < 0, -1, np.argsort(np.argsort(first_rows))[codes])
        return layout.roughness(codes, self._sheet.target)

    @cached_property
    def _has_one_class_each(self) -> bool:
        """Patients are often numbered diagnosis by diagnosis, which does not make their number a scale."""
        classes = self._sheet.classes
        return classes is not None and self.is_name and layout.settles(self.key.codes, classes)

    @cached_property
    def is_panel(self) -> bool:
        partners = set(self._sheet.crossed_with(self.key.codes)) - set(self.key.columns)
        if len(self.key.columns) == 1:
            return bool(partners)
        # In a factorial design any columns are crossed with the rest, so here the other side must be like a time.
        types = self._sheet.table.types
        return any(
            types[name] in {"number", "time"} and self._sheet.keys[name].max() + 1 >= _LONG_SIDE
            for name in partners
        )

    @property
    def is_label(self) -> bool:
        return self._is_one_column and (self.key.naming == Naming.CALLED_SO or self._type == "text")

    @property
    def recodes_a_text(self) -> bool:
        """As a customer's number does, beside their address."""
        texts = (name for name in self.constant if self._sheet.table.types.get(name) in {"category", "text"})
        sizes = (self._sheet.keys[name].max() + 1 for name in texts if name in self._sheet.keys)
        return self._is_one_column and self._type == "number" and self.key.things in sizes

    @property
    def is_name(self) -> bool:
        """As against a measurement that happens to differ from thing to thing."""
        if self.key.naming == Naming.WHOLE_NUMBER:
            return self.is_panel and layout.is_balanced(self.key.codes)
        return self.key.naming != Naming.MEASUREMENT

    @property
    def shows_in_other_columns(self) -> bool:
        """An ordinary category moves the target too. A thing also shows in the other columns, or its name."""
        in_target = self.alike.get(self._target, 0.0)
        # The rows of any district lie near each other.
        others = [
            value for name, value in self.alike.items() if name not in {self._target, *self._examiner.places}
        ]
        in_others, constants = float(np.mean(others or [0.0])), len(self._attributes)
        many = self.key.things >= _MANY_THINGS
        if self.key.part or not self._needs_every_column:
            return False
        if self.is_label:
            return constants > 0 or max(in_others, in_target) >= _SLIGHTLY_ALIKE
        if self.key.naming <= Naming.COMPOSED and not self._is_repeated:
            return False
        # Two columns may add up to a third, so one constant says little of them.
        if (
            constants >= (len(self.key.columns) if many else _SEVERAL_COLUMNS)
            and in_others >= _SLIGHTLY_ALIKE
        ):
            return True
        # Several other columns hardly vary within a thing, as when each is measured again and again.
        if sum(value >= _NEARLY_CONSTANT for value in others) >= _SEVERAL_COLUMNS:
            return True
        # A number whose neighbouring values have nothing in common is a code for something.
        is_code = self._is_one_column and self._type == "number" and self.key.things >= _CROWD
        is_telling = self._target in self.constant or (is_code and in_target >= _ALIKE_IN_TARGET)
        return many and (in_others >= _CLEARLY_ALIKE or (is_telling and not self._slopes))

    @cached_property
    def has_structure(self) -> bool:
        """Whether the table was built around the key's values, as it is around patients and not around colours."""
        key = self.key
        is_numbered_by_size = key.lies_together and self.is_name and self.roughness > _ON_A_CURVE
        if not (self.could_be_a_category or (self._is_repeated and is_numbered_by_size)):
            return False
        if self.is_panel or (key.part and self.explained >= MOVES_THE_TARGET):
            return True
        if self._has_every_class_by_plan:
            return True
        if len(key.columns) > 1:
            return key.things >= _MANY_THINGS and key.lies_together and bool(self.constant)
        if key.things >= _MANY_THINGS:
            return key.lies_together or layout.is_balanced(key.codes) or bool(self._attributes)
        return key.lies_together and bool(self.constant)

    @property
    def _has_every_class_by_plan(self) -> bool:
        """As when each speaker says each word six times. Chance would spread the classes less evenly."""
        classes = self._sheet.classes
        if classes is None or not self.is_name or len(self.key.columns) > 1:
            return False
        cells = layout.joint(self.key.codes, classes)
        return bool(cells.max() + 1 == self.key.things * (classes.max() + 1)) and layout.is_balanced(cells)

    @property
    def could_be_a_category(self) -> bool:
        """Its values are not the steps of a scale."""
        return self._is_repeated and self.roughness > layout.SMOOTH and not self._slopes

    @property
    def differs_from_its_neighbours(self) -> bool:
        return self._type != "number" or self.alike.get(self._target, 0) >= _SLIGHTLY_ALIKE

    @property
    def _needs_every_column(self) -> bool:
        """Or one of them alone says as much of the target, and the others only split it at random."""
        if len(self.key.columns) == 1:
            return True
        alone = max(layout.explained(self._sheet.keys[name], self._sheet.target) for name in self.key.columns)
        return self.explained - alone >= _ADDED * (1 - alone)

    @cached_property
    def _slopes(self) -> bool:
        """A code may be given out by size, but then it counts up or the file is in its order."""
        return self.key.naming <= Naming.WHOLE_NUMBER and layout.slopes(self.key.codes, self._sheet.target)

    @cached_property
    def _is_repeated(self) -> bool:
        """A fair share of the rows has a twin. A sample parts most twins, so less is asked of it."""
        sizes, sampled = layout.sizes(self.key.codes), len(self._sheet.rows) / len(self._examiner.study.table)
        return bool(sizes[sizes > 1].sum() >= _MOSTLY_REPEATED * sampled * len(self._sheet.rows))

    @property
    def is_a_crowd(self) -> bool:
        """Many values with few rows each, so that new ones are bound to come."""
        return self.key.things >= max(_CROWD, 2 * layout.sizes(self.key.codes).mean())
