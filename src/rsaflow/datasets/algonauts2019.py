"""The Algonauts Project 2019: 15 other people's RDMs of the 92 stimuli of 2008."""

from pathlib import Path

import numpy as np

from rsaflow.datasets import kriegeskorte2008
from rsaflow.datasets.download import fetch
from rsaflow.io.matrices import write_square


def write_inputs(folder: Path) -> None:
    kriegeskorte2008.write_inputs(folder)
    for path in fetch("algonauts2019"):
        region = path.stem.split("_")[1]
        for subject, matrix in enumerate(np.load(path)["Net_RDM"], start=1):
            ids = [str(number + 1) for number in range(len(matrix))]
            write_square(folder / "algonauts" / f"{region}_sub-{subject:02d}.tsv", matrix, ids)
