"""Stacks from plain arrays, and from the results of a study that has run."""

import numpy as np

from rsaflow.distances.noise import Noise
from rsaflow.rdm import square, upper
from rsaflow.stacks.stack import EVERYONE, Provenance, Stack
from rsaflow.stacks.storage import read_stack


def designed(rdm, noise=None, member=EVERYONE, recordings=()):
    """The stack of one RDM, whose noise alone would give the RDM `noise`."""
    if noise:
        expected = noise.pairs_over(rdm.ids)
        noise = Noise(np.eye(len(rdm)), 100, np.inf, expected, 0 * expected)
    return Stack.of(rdm, "brain", member, Provenance(rdm.ids, recordings, noise=noise))


def of_windows(matrices, ids):
    known = np.full((1, len(matrices)), Provenance(ids), dtype=object)
    places = [str(number) for number in range(len(matrices))]
    return Stack(ids, [EVERYONE], places, upper(matrices)[None], known, axis="time")


def matrix_of(stack):
    """Over all its ids, with NaN where it has no value."""
    return square(stack.pairs[0, 0])


def saved_stack(folder, plan, name):
    source, place, member = plan.rdms[name]
    return read_stack(folder / plan.stack_file(source.key), place, member)
