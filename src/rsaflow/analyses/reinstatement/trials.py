"""One subject's pairs of trials across two phases."""

from collections.abc import Mapping, Sequence

import numpy as np

from rsaflow.analyses.subjects import single_runs
from rsaflow.arrays import Floats, codes
from rsaflow.errors import InputError
from rsaflow.inference.reinstatement import same_item_weights
from rsaflow.stacks.stack import Stack


class Trials:
    """`items` and `phases` are by id. The stack has NaN for pairs that do not count."""

    def __init__(
        self, stack: Stack, items: Mapping[str, str], phases: Mapping[str, str], two: Sequence[str]
    ) -> None:
        self._items, ids = items, stack.ids
        self._item_of = np.array([items.get(name, "") for name in ids])
        phase = np.array([phases.get(name, "") if name in items else "" for name in ids])
        ends = np.array(np.triu_indices(len(ids), 1))
        self._ends = np.where(phase[ends[0]] == two[0], ends, ends[::-1])
        across = (phase[self._ends[0]] == two[0]) & (phase[self._ends[1]] == two[1])
        self._counted = across & ~np.isnan(stack.mean()[0])
        runs = {
            name: (member, run)
            for member, known in zip(stack.members, stack.provenance[:, 0], strict=True)
            for name, run in single_runs(known).items()
        }
        self._run_of = codes(runs.get(name) for name in ids)

    def levels(self, labels: Mapping[str, str]) -> dict[str, str]:
        """By item. An item has the label of whichever of its trials have one."""
        levels: dict[str, str] = {}
        for name, label in labels.items():
            if (item := self._items.get(name)) and levels.setdefault(item, label) != label:
                raise InputError(
                    f"item '{item}' is both '{levels[item]}' and '{label}'. Label only one trial."
                )
        return levels

    def weights(
        self, kinds: Sequence[Mapping[str, str]], level: str | None = None
    ) -> Floats | None:
        """On all pairs, with NaN for those that do not count. None if the others are too few.

        Two items count only if they agree in all `kinds`; with a level, the first must be that.
        """
        kind_of = [tuple(levels.get(item) for levels in kinds) for item in self._item_of]
        numbers, used = codes(kind_of), self._counted.copy()
        used &= numbers[self._ends[0]] == numbers[self._ends[1]]
        if level is not None:
            used &= np.array([kind[0] == level for kind in kind_of])[self._ends[0]]
        first, second = self._ends[:, used]
        couples = self._run_of[first] * (self._run_of.max() + 1) + self._run_of[second]
        same = self._item_of[first] == self._item_of[second]
        if (found := same_item_weights(same, [first, second, couples])) is None:
            return None
        weights = np.full(len(used), np.nan)
        weights[used] = found
        return weights
