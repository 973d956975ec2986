"""From observations to an RDM with its halves, its two sets and its noise, for every source."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rsaflow.arrays import Floats, natural_key
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.noise import measure_noise
from rsaflow.errors import InputError
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, note
from rsaflow.rdm import RDM, pattern_dissimilarities, reordered, upper
from rsaflow.stacks.sameness import mark_of_patterns, marked
from rsaflow.stacks.stack import EVERYONE, Provenance, Stack
from rsaflow.study.distance import Distance


@dataclass(frozen=True)
class Observed:
    ensembles: Sequence[Observations]  # one, unless channels were recorded apart
    provenance: Provenance
    drift: Floats | None = None  # as `measure_noise` takes it

    def under(self, how: Distance) -> list[Provenance]:
        """The provenance of its RDM by this distance, for each index of any leading axes."""
        noises = measure_noise(self.ensembles, how.distance, how.noise, self.drift)
        known = replace(self.provenance, distance=how.distance, normalised=how.noise)
        if len(noises) == 1:
            size = len(known.conditions)
            means = [data.means.reshape(size, -1)[:, data.complete] for data in self.ensembles]
            levels = sum(x.sum(axis=1) for x in means) / sum(x.shape[1] for x in means)
            responses = dict(zip(known.conditions, np.ravel(levels).tolist(), strict=True))
            mark = mark_of_patterns([x[marked(size)] for x in means])
            known = replace(known, responses=responses, mark=mark)
        return [replace(known, noise=noise) for noise in noises]


@dataclass(frozen=True)
class Measured:
    """What a source measured at one place, in one subject or session."""

    whole: Observed
    # For half 0 or 1, the ways to observe it: none if there is no such half. The first way that
    # gives an RDM is used.
    half: Callable[[int], Iterator[Observed]]

    @classmethod
    def of_repeats(cls, data: Observations) -> Measured:
        """For patterns that are each one trial, or one run's estimate."""

        def observed(rows: Observations) -> Observed:
            runs: dict[str, set[str]] = {}
            for name, run in zip(rows.conditions, rows.folds or (), strict=False):
                runs.setdefault(name, set()).add(str(run))
            listed = {name: sorted(names, key=natural_key) for name, names in runs.items()}
            trials = Counter(rows.conditions)
            return Observed(
                [rows], Provenance(rows.ids, (), trials, listed, has_folds=rows.has_folds)
            )

        return cls(observed(data), lambda number: map(observed, filter(None, [data.half(number)])))


def estimate(
    measured: Measured,
    how: Distance,
    place: str,
    member: Member = EVERYONE,
    two_sets: bool = False,
    halves_tested: bool = True,
) -> tuple[Stack, list[Note]]:
    """The stack of one RDM. A half that cannot give an RDM is NaN, and a note says why.

    Measuring the noise takes longer than the RDM does, so halves that no test reads go without.
    """

    def stack_of(observed: Observed, how: Distance = how) -> Stack:
        matrix = distance_matrix(data := observed.ensembles, how.distance, how.noise)
        if halves_tested or observed is measured.whole:
            return Stack.of(RDM(matrix, data[0].ids), place, member, *observed.under(how))
        known = Provenance(data[0].ids, distance=how.distance, normalised=how.noise)
        return Stack(data[0].ids, [member], [place], upper(matrix)[None, None], np.array([[known]]))

    whole, halves, sets, notes = stack_of(measured.whole), [], [], []
    nothing = np.array([[Provenance([], measured.whole.provenance.recordings)]])
    for number in (0, 1):
        try:
            observed, half = _first_usable(partial(measured.half, number), how, stack_of)
            if half.provenance[0, 0].normalised != how.noise:
                notes.append(
                    note("half", number + 1, "too small to estimate the channels' noise from")
                )
            halves.append(half.over(whole.ids))
            sets.append(observed.ensembles[0])
        except InputError as error:
            if two_sets:
                raise InputError(f"`two_sets` needs two halves of the data: {error}") from None
            halves.append(replace(whole, pairs=whole.pairs * np.nan, provenance=nothing))
            if not isinstance(error, _NoHalf):
                notes.append(note("half", number + 1, f"no RDM from half of the data: {error}"))
    across = {place: _two_sets(sets, how, whole.ids)[None]} if two_sets else {}
    return replace(whole, halves=halves, two_sets=across), notes


def by_first_choice[D: Distance, T](spec: D, work: Callable[[D], T]) -> T:
    """The work, under the first of a source's `choices` of distance that its data can give."""
    *first, last = spec.choices
    for choice in first:
        with suppress(InputError):
            return work(choice)
    return work(last)


class _NoHalf(InputError):
    pass


def _first_usable(
    ways: Callable[[], Iterator[Observed]],
    how: Distance,
    stack_of: Callable[[Observed, Distance], Stack],
) -> tuple[Observed, Stack]:
    """Half of the folds may be too few for a noise estimate, which crossnobis can do without."""
    errors, plain = [], how.model_copy(update={"noise": "none"})
    for tried in (how, plain) if how.distance == "crossnobis" else (how,):
        remaining = ways()
        while True:
            try:
                if (observed := next(remaining, None)) is None:
                    break
                return observed, stack_of(observed, tried)
            except InputError as error:
                errors.append(error)
    raise errors[0] if errors else _NoHalf("there is only one run or trial of each condition.")


def _two_sets(sets: Sequence[Observations], how: Distance, ids: Sequence[str]) -> Floats:
    """The first half's patterns in the rows, against the second's."""
    shared = [name for name in sets[0].ids if name in sets[1].ids]
    means = [half.means[[half.ids.index(name) for name in shared]] for half in sets]
    matrix = pattern_dissimilarities(means, shared, centre=how.distance == "correlation")
    return reordered(matrix, shared, ids)
