"""What the tests of all analyses are told."""

from rsaflow.study.schema import Study
from rsaflow.workflow.settings import Settings


class Seeded(Settings):
    seed: int


class Resampling(Seeded):
    permutations: int
    bootstraps: int

    @classmethod
    def of(cls, study: Study) -> "Resampling":
        counts = study.inference.model_dump(include={"permutations", "bootstraps"})
        return cls(**counts, seed=study.seed)
