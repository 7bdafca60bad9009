"""Finding our rows among theirs by their values, with no clue to their order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.rows.agreement import EQUAL, Agreement, agreement
from heldout.scripts.rows.column import Column, rounded
from heldout.scripts.rows.link import Link, tally
from heldout.scripts.rows.table import WIDE, Stack, Table, spread
from heldout.scripts.rows.translation import FEW, Translation, exact, recoded, rescaled

_COLUMNS = 60  # of ours that are looked for
_TRIES = 6  # translations of one column that are tried on the rows
_PATIENCE = 6  # columns in a row that may fail
_MISFIT = 4
_MOST = 0.6
_TELLING_LEVELS = 12  # which another column would hardly hold too
_EXACT_ODDS = 3  # in logs, that values are as they were read
_RARE_ROWS = 15  # that a wrong pairing of columns would lose, for one that loses none to be right

Preference = Literal["place", "order", "shares"]


@dataclass(frozen=True, eq=False)
class Match:
    link: Link
    share: float  # of our columns, that theirs explain
    exact: float  # likewise, that theirs equal

    @cached_property
    def merit(self) -> tuple[float, float]:
        found = float(self.link.found.mean())
        return round(found * self.share, 3), round(found * self.exact, 3)

    @property
    def is_whole(self) -> bool:
        return self.merit[0] == 1

    @classmethod
    def of(cls, link: Link, agreed: Agreement) -> "Match":
        return cls(link, agreed.share, len(agreed.equal) / max(1, len(agreed.followers) + agreed.strays))


def match(ours: Table, theirs: Table) -> Match | None:
    best = None
    for found in _attempts(ours, theirs):
        if found and found.link.found.any() and (best is None or _worth(found) > _worth(best)):
            best = found
            if best.is_whole and not best.link.is_doubtful and (best.exact == 1 or not best.link.excess):
                break
    return best and replace(best, link=_as_slice(best.link))


def _worth(found: Match) -> tuple[float, bool, float]:
    return found.merit[0], not found.link.excess, found.link.likelihood


def _attempts(ours: Table, theirs: Table) -> Iterator[Match | None]:
    def with_target(found: Match | None) -> Match | None:
        if not found or len(ours.parts) == 1:
            return found
        return replace(found, link=by_target(found.link, Table(ours.parts[1]), theirs))

    for part in theirs.parts:
        if part.width == ours.main.width and not isinstance(part, Stack):
            link = Link.by_keys(ours.main.digest, part.digest)
            if link.found.any():
                yield with_target(Match(_by_same_target(link, ours, theirs), 1, 1))
    search = _Search(ours, theirs)
    yield with_target(search.strictly())
    for preference in ("place", "order", "shares"):
        yield with_target(search.greedily(preference))


def _by_same_target(link: Link, ours: Table, theirs: Table) -> Link:
    """Where only some of our rows are theirs, one with another target is not among them."""
    if link.found.all() or not (len(ours.parts) == len(theirs.parts) == 2):
        return link
    same = next(exact(ours.column(ours.width - 1), theirs.column(theirs.width - 1)), None)
    return link.split_by(*same.of_rows()) if same else link


def by_target(link: Link, target: Table, theirs: Table) -> Link:
    """Tells equal rows apart by the column of theirs that the target was made from."""
    if link.choices.max(initial=0) <= 1 or target.width != 1:
        return link
    own = target.column(0)
    if followers := agreement(target, theirs, _sure(link), rows=2000).proven:
        return _learned(link, own, theirs.column(followers[0].theirs), followers[0].how)
    guesses = [
        guess
        for number in range(theirs.width)[::-1][:WIDE]
        for translate in (exact, recoded, rescaled, _thresholded)
        for guess in translate(own, theirs.column(number))
    ]
    guesses.sort(key=lambda guess: (not guess.is_exact, guess.misfit))
    tries = max(2 * _TRIES, 10**5 // theirs.rows)
    finer = [(link.split_by(*guess.of_rows()), guess.is_exact) for guess in guesses[:tries]]
    kept = [(each, is_exact) for each, is_exact in finer if each.found.sum() == link.found.sum()]
    if not kept:
        return link
    best = max(kept, key=lambda each: (not each[0].excess, each[0].likelihood + each[1] * _EXACT_ODDS))[0]
    # A wrong guess would make copies appear where there are none.
    return best if link.excess or not best.excess or kept[0] == (best, True) else link


def _thresholded(ours: Column, theirs: Column) -> Iterator[Translation]:
    if len(ours.levels) == 2 and 2 < len(theirs.levels) <= FEW and not theirs.labels:
        for cut in range(1, len(theirs.levels)):
            above = (np.arange(len(theirs.counts)) >= cut).astype(np.int64)
            yield Translation(ours, theirs, np.arange(3), above)


def _sure(link: Link) -> Ints:
    return np.where(link.choices == 1, link.positions(), -1)


def _learned(link: Link, ours: Column, theirs: Column, how: int) -> Link:
    """Splits kinds by a column that the rows with one candidate show to follow theirs, where no row is lost by it."""
    if how == EQUAL and (same := next(exact(ours, theirs), None)):
        own, known = same.of_rows()
    else:
        sure = _sure(link)
        table = np.full(len(theirs.counts), -1)
        table[theirs.codes[sure[sure >= 0]]] = ours.codes[sure >= 0]
        if len(ours.levels) <= FEW < len(theirs.levels):  # bins: a level lies in that of the level before it
            table = table[np.maximum.accumulate(np.where(table >= 0, np.arange(len(table)), 0))]
        own, known = ours.codes, table[theirs.codes]
    finer = link.split_by(own, known)
    is_over = finer.choices < np.append(finer.wanted, 0)[finer.ours]
    is_lost = ~finer.found if link.excess else is_over
    spoilt = tally(np.append(link.ours[is_lost], link.theirs[known < 0]), link.kinds + 1) > 0
    return link.split_by(np.where(spoilt[link.ours], -1, own), np.where(spoilt[link.theirs], -1, known))


def _as_slice(link: Link) -> Link:
    """Equal rows are told apart by their neighbours, if ours are one run of theirs that chance would not give."""
    if link.choices.min() == 0 or link.choices.max() == 1:
        return link
    changes = np.append(False, np.diff(link.ours) != 0)
    if np.log(len(link.theirs) / link.choices[changes]).sum() < np.log(len(link.theirs)) + 20:
        return link
    run, whole = link.ours.tobytes(), link.theirs.tobytes()
    start, odd = divmod(at := whole.find(run), link.ours.itemsize)
    if at < 0 or odd or whole.find(run, at + 1) >= 0:
        return link
    return replace(
        Link.pinned(start + np.arange(len(link.ours)), len(link.theirs)), is_doubtful=link.is_doubtful
    )


class _Offer(NamedTuple):
    name: str | None
    number: int
    level: float | None = None  # for the indicator of one level


class _Search:
    """Pairs our columns with theirs, one at a time, for as long as every row of ours keeps a candidate."""

    def __init__(self, ours: Table, theirs: Table) -> None:
        self.ours, self.theirs = ours, theirs
        self.start = Link(np.zeros(ours.rows, dtype=np.int64), np.zeros(theirs.rows, dtype=np.int64))
        self._translations = cache(self._translate)
        self._offered = cache(self._column)
        # A target of few values is used last, to tell equal rows apart. One of many can find the rows itself.
        inputs = len(ours.main.places)
        numbers = spread(inputs, _COLUMNS)
        if ours.width > inputs and len(ours.column(inputs).levels) > _TELLING_LEVELS:
            numbers = np.append(numbers, inputs)
        sample = ours.block(np.arange(0, ours.rows, 1 + ours.rows // 1000), numbers)
        levels = {
            number: len(np.unique(cells)) for number, cells in zip(numbers.tolist(), sample.T, strict=True)
        }
        self.has_flags = 2 in levels.values()
        # Columns of many values are the least likely to be mistaken. The others stay in order, unless ours are a
        # few picked from a wide table, where order says nothing.
        few = 0 if theirs.width > max(WIDE, 2 * inputs) else FEW
        self.numbers = sorted(
            (n for n in levels if levels[n] > 1), key=lambda n: -levels[n] * (levels[n] > few)
        )

    @cached_property
    def offers(self) -> list[_Offer]:
        """Their columns, and after them the indicators, as `get_dummies` lays them out."""
        offers = [_Offer(name, number) for number, name in enumerate(self.theirs.names)]
        if not self.has_flags or self.theirs.width > WIDE:
            return offers
        for name, number, _ in list(offers):
            column = self.theirs.column(number)
            if len(column.levels) <= FEW and (column.labels or len(column.levels) > 2):
                labels = {level: column.labels.get(level, f"{level:g}") for level in column.levels.tolist()}
                levels = sorted(labels, key=labels.__getitem__) if column.labels else labels
                offers += [_Offer(name and f"{name}_{labels[level]}", number, level) for level in levels]
        return offers

    @cached_property
    def named(self) -> dict[str | None, int]:
        return {offer.name: place for place, offer in enumerate(self.offers) if offer.name}

    def strictly(self) -> Match | None:
        """By the columns of the same name and values. Rows that differ in any of them are not theirs."""
        link, used = self.start, []
        for number in self.numbers:
            place = self.named.get(self.ours.names[number])
            if place is not None and (
                same := next(exact(self.ours.column(number), self._offered(place)), None)
            ):
                link = link.split_by(*same.of_rows())
                used.append(same)
                if len(used) > 1 and link.choices.max() <= 1 and link.found.all():
                    break
        return self._finished(link, used)

    def greedily(self, preference: Preference) -> Match | None:
        """Prefers the nearest column whose shares fit, the nearest of all, or the one that fits the rows best."""
        link, used, taken, shift, failures = self.start, [], dict[int, int](), 0, 0
        # The target comes first once, since it marks the row where inputs are earlier values of the same column.
        is_late = preference != "place"
        for number in sorted(self.numbers, key=lambda n: (n >= len(self.ours.main.places)) == is_late):
            guesses = self._guesses(number, number + shift, set(taken.values()), preference)
            best = self._best(link, guesses, number + shift, tries_all=preference == "shares")
            failures = 0 if best else failures + 1
            if best:
                taken[number], guess, link = best
                used.append(guess)
                shift = taken[number] - number
            if link.choices.max() <= 1 or failures > _PATIENCE + len(used):
                break
        guessed = [taken[number] for number in sorted(taken) if self.ours.names[number] not in self.named]
        is_neat = len(taken) == len(self.numbers) and guessed == sorted(guessed) and not link.excess
        rare_rows = (link.wanted > 0).sum() * (link.offered == 1).sum() / self.theirs.rows
        is_guessed = guessed and all(len(guess.ours.levels) <= _TELLING_LEVELS for guess in used)
        found = self._finished(link, used)
        # Where many columns are left over, they may be lags, and another of them would point to other rows.
        if found and (found.share <= _MOST or (is_guessed and not is_neat and rare_rows < _RARE_ROWS)):
            return replace(found, link=replace(found.link, is_doubtful=True))
        return found

    def _best(
        self, link: Link, guesses: Iterator[tuple[int, Translation]], expected: int, *, tries_all: bool
    ) -> tuple[int, Translation, Link] | None:
        kept = []
        for place, guess in islice(guesses, _TRIES):
            finer = link.split_by(*guess.of_rows())
            if finer.found.all() and guess.is_exact and guess.ours.levels.size > _TELLING_LEVELS:
                return place, guess, finer
            # Any column can be recoded to fit, if rows may be used as often as needed.
            is_forced = finer.excess > link.excess and guess.misfit > _MISFIT and not guess.is_exact
            if finer.found.all() and not (is_forced and place != expected and link is not self.start):
                kept.append((place, guess, finer))
                if not tries_all and (link.excess or not finer.excess):
                    break
        return max(kept, key=lambda each: (not each[2].excess, each[2].likelihood), default=None)

    def _guesses(
        self, number: int, expected: int, taken: set[int], preference: Preference
    ) -> Iterator[tuple[int, Translation]]:
        named = self.named.get(self.ours.names[number])
        free = [place for place in self._places(number, expected) if place not in taken]
        places = free if named is None else [named]
        later: list[tuple[int, Translation]] = []
        for tier in range(2):
            for place in places[: FEW * 2 if tier else None]:
                for guess in self._translations(number, place, tier):
                    if preference == "order" or (preference == "place" and guess.misfit <= _MISFIT):
                        yield place, guess
                    else:
                        later.append((place, guess))
        yield from sorted(later, key=lambda pair: pair[1].misfit + _MISFIT * (not pair[1].is_exact))

    def _places(self, number: int, expected: int) -> list[int]:
        """Nearest first. Of a wide table, only near ones and those that hold our least and greatest value."""
        places = np.argsort(np.abs(np.arange(len(self.offers)) - expected - 0.25))
        if self.theirs.width <= WIDE or not len(levels := self.ours.column(number).levels):
            return list(places.tolist())
        holding = []
        for cells in self._views:
            least, greatest = ((cells == end).any(axis=0) for end in rounded(levels[[0, -1]]))
            holding += places[(least & greatest)[places]].tolist()
        return list(dict.fromkeys([*holding[:FEW], *places[:FEW].tolist()]))

    @cached_property
    def _views(self) -> "list[np.typing.NDArray[np.float32]]":
        """Their cells as they are, and as NumPy and pandas would standardise them."""
        cells = self.theirs.block(np.arange(min(self.theirs.rows, 10**7 // self.theirs.width)))
        if len(cells) < max(self.theirs.rows, 2):
            return [rounded(cells)]
        with np.errstate(all="ignore"):
            centred = cells - cells.mean(axis=0)
            return [rounded(cells), *(rounded(centred / cells.std(axis=0, ddof=ddof)) for ddof in (0, 1))]

    def _column(self, place: int) -> Column:
        _, number, level = self.offers[place]
        column = self.theirs.column(number)
        return column if level is None else Column(column.values == level)

    def _translate(self, number: int, place: int, tier: int) -> list[Translation]:
        ours = self.ours.column(number)
        if self.offers[place].level is not None and len(ours.levels) != 2:
            return []
        theirs = self._offered(place)
        found = [*recoded(ours, theirs), *rescaled(ours, theirs)] if tier else list(exact(ours, theirs))
        if tier and self.offers[place].level is not None:
            return [guess for guess in found if guess.misfit <= _MISFIT]
        return sorted(found, key=lambda guess: guess.misfit > _MISFIT) if len(found) > 1 else found

    def _finished(self, link: Link, used: list[Translation]) -> Match | None:
        """The rows with one candidate show what the other columns follow, and whether the pairing is right."""
        if not used:
            return None
        agreed = agreement(self.ours, self.theirs, _sure(link))
        count = max(len(used), sum(number < len(self.ours.main.places) for number in self.numbers))
        paired = Match(link, len(used) / count, sum(guess.is_exact for guess in used) / count)
        if not agreed.convinces:
            return paired if paired.share > 0.5 or paired.exact == 0.5 else None
        for follower in agreed.proven:
            own = self.ours.column(follower.ours)
            if link.choices.max() > 1 and not any(own is guess.ours for guess in used):
                link = _learned(link, own, self.theirs.column(follower.theirs), follower.how)
        return max(Match.of(link, agreed), replace(paired, link=link), key=lambda found: found.merit)
