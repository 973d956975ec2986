"""Permutation tests, bootstraps and group inference on models."""

from rsaflow.inference.bootstrap import Bootstrap, bootstrap_relatedness
from rsaflow.inference.permutation import Relatedness, relatedness_test

__all__ = ["Bootstrap", "Relatedness", "bootstrap_relatedness", "relatedness_test"]
