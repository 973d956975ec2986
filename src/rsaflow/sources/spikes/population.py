"""The conditions and units that have enough trials, and their mean rates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from rsaflow.arrays import Bools, Floats, Ints, repeat_numbers
from rsaflow.errors import InputError, listing
from rsaflow.io.results import Note, exclusion
from rsaflow.sources.spikes.readers.trials import Trials
from rsaflow.sources.spikes.settings import Spikes

# A condition is excluded if more than one unit in this many has too few trials of it.
UNITS_PER_SHORTFALL = 10


@dataclass(frozen=True)
class Population:
    trials: Trials
    all_ids: Sequence[str]
    conditions: Bools  # those analysed
    units: Bools
    entries: Ints  # of `trials`: the recorded ones of these conditions and units
    notes: list[Note]

    @cached_property
    def ids(self) -> list[str]:
        return [self.all_ids[index] for index in np.flatnonzero(self.conditions).tolist()]

    @cached_property
    def unit_names(self) -> list[str]:
        return [self.trials.unit_names[index] for index in np.flatnonzero(self.units).tolist()]

    @cached_property
    def cells(self) -> Ints:
        """Each entry's place in an array of (analysed conditions, analysed units)."""
        rows = (np.cumsum(self.conditions) - 1)[self.trials.conditions[self.entries]]
        columns = (np.cumsum(self.units) - 1)[self.trials.units[self.entries]]
        return rows * self.units.sum() + columns

    @cached_property
    def halves(self) -> tuple[Ints, Ints]:
        """The entries of each unit's odd and even trials of each condition."""
        odd = repeat_numbers(self.cells) % 2 == 0
        return self.entries[odd], self.entries[~odd]

    @cached_property
    def ensembles(self) -> list[Ints]:
        """The (trials, units) entries of each set of units that have one sequence of trials."""
        trials = self.trials
        entries = self.entries[np.argsort(trials.units[self.entries], kind="stable")]
        alike: dict[bytes, list[Ints]] = {}
        for of_unit in np.split(entries, np.flatnonzero(np.diff(trials.units[entries])) + 1):
            sequence = trials.conditions[of_unit].tobytes() + trials.runs[of_unit].tobytes()
            alike.setdefault(sequence, []).append(of_unit)
        return [np.column_stack(units) for units in alike.values()]

    @property
    def repeats(self) -> Ints:
        """(analysed conditions, analysed units): their trials."""
        return np.bincount(self.cells).reshape(len(self.ids), -1)

    def mean_rates(self, windows_ms: Floats) -> Iterator[Floats]:
        """(conditions, units) spikes a second in each window."""
        return (rates[0] for rates in self.fold_rates(windows_ms, 1)[0])

    def fold_rates(self, windows_ms: Floats, most: int) -> tuple[Iterator[Floats], Ints]:
        """The same as (folds, conditions, units), with trials dealt in turn; and how many."""
        size, spikes = len(self.ids) * len(self.unit_names), self.trials.spikes
        cells = (folds := repeat_numbers(self.cells) % most) * size + self.cells
        shape = (folds.max() + 1, len(self.ids), len(self.unit_names))
        members = scipy.sparse.csr_array(
            (np.ones(len(cells)), (cells, self.entries)), shape=(shape[0] * size, spikes.shape[0])
        )
        totals, counts = members @ spikes, np.diff(members.indptr)
        rates = (
            totals @ weights / np.maximum(counts, 1)
            for weights in self.trials.weights(windows_ms).T
        )
        return (values.reshape(shape) for values in rates), counts.reshape(shape)


def trial_counts(trials: Trials, conditions: int, entries: Ints) -> Ints:
    """(conditions, units): how many of these entries there are."""
    units = len(trials.unit_names)
    cells = trials.conditions[entries].astype(np.intp) * units + trials.units[entries]
    return np.bincount(cells, minlength=conditions * units).reshape(conditions, units)


def population_of(trials: Trials, ids: Sequence[str], spec: Spikes) -> Population:
    """Unequal trial counts make some conditions noisier, which a test can take for signal."""
    population = analysable(trials, ids, spec.min_trials, spec.cross_validated)
    if spec.equal_trials:
        kept = _thinned(population.cells, population.repeats)
        reason = f"{np.sum(~kept):,} of {len(kept):,} unit-trials, to make the numbers equal"
        notes = [exclusion("trials", "equal_trials", reason)] * (not kept.all())
        return replace(population, entries=population.entries[kept], notes=population.notes + notes)
    return population


def require_folds(trials: Trials, ids: Sequence[str], spec: Spikes) -> None:
    """Cross-validation is the default only if it costs no condition, and hardly any unit."""
    plain, crossed = (analysable(trials, ids, spec.min_trials, needs) for needs in (False, True))
    lost = plain.units.sum() - crossed.units.sum()
    if crossed.ids != plain.ids or lost * UNITS_PER_SHORTFALL > plain.units.sum():
        raise InputError("too many units have a condition in only one trial or run.")


def _thinned(cells: Ints, repeats: Ints) -> Bools:
    """Trials evenly spread from the first to the last, so that drift favours no condition."""
    wanted = np.broadcast_to(repeats.min(axis=0), repeats.shape)
    step = (np.maximum(repeats - 1, 1) / np.maximum(wanted - 1, 0.25)).ravel()[cells]
    number = repeat_numbers(cells)
    return np.round(np.round(number / step) * step) == number


def analysable(
    trials: Trials,
    ids: Sequence[str],
    min_trials: int = 1,
    cross_validated: bool = False,
    among: Ints | None = None,
) -> Population:
    """`among` limits the entries, and with them the units that count towards a shortfall."""
    entries = np.flatnonzero(trials.recorded) if among is None else among
    fewest = max(min_trials, 1 + cross_validated)
    repeats = trial_counts(trials, len(ids), entries)
    short = repeats < fewest
    too_few = "no trial" if fewest == 1 else f"fewer than {fewest} trials"
    if cross_validated and (trials.runs >= 0).any():
        short |= _in_one_run(trials, entries, short.shape)
        too_few += ", or only one run,"
    # A unit that was never observed says nothing about any condition.
    seen = repeats.any(axis=0)
    shortfalls = short[:, seen].sum(axis=1)
    conditions = shortfalls * UNITS_PER_SHORTFALL <= seen.sum()
    units = seen & ~short[conditions].any(axis=0)
    if conditions.sum() < 2 or units.sum() < 2:
        raise InputError(
            f"only {conditions.sum()} of {len(ids)} conditions and {units.sum()} of {len(units)} "
            f"units are left without those that have {too_few} of a condition. Lower "
            "`min_trials`, or check that the units saw the same conditions."
        )
    notes = [
        exclusion(
            "condition", ids[row], f"{shortfalls[row]} of {seen.sum()} units have {too_few} of it"
        )
        for row in np.flatnonzero(~conditions).tolist()
    ]
    for unit in np.flatnonzero(~units).tolist():
        lacking = listing(np.array(ids)[short[:, unit] & conditions])
        notes.append(exclusion("unit", trials.unit_names[unit], f"{too_few} of {lacking}"))
    entries = entries[conditions[trials.conditions[entries]] & units[trials.units[entries]]]
    return Population(trials, ids, conditions, units, entries, notes)


def _in_one_run(trials: Trials, entries: Ints, shape: tuple[int, ...]) -> Bools:
    cells, runs = (trials.conditions[entries], trials.units[entries]), trials.runs[entries]
    any_run = np.full(shape, -1)
    any_run[cells] = runs
    alone = any_run >= 0
    other = runs != any_run[cells]
    alone[cells[0][other], cells[1][other]] = False
    return alone
