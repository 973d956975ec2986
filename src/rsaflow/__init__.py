"""Representational similarity analysis, from raw recordings to a report."""

from importlib import import_module
from typing import Any

# Each name's module, which is imported when the name is first used.
_HOMES = {
    "RDM": "rdm",
    **dict.fromkeys(["relatedness_test", "bootstrap_relatedness"], "inference"),
    "compare_models": "inference.model_comparison",
    **dict.fromkeys(["plot_rdm", "plot_arrangement", "plot_tree", "plot_pairs"], "viz.rdms"),
    **dict.fromkeys(["plot_bars", "plot_model_scores", "plot_time_course"], "viz.scores"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rsaflow")
    if name not in _HOMES:
        raise AttributeError(f"module 'rsaflow' has no attribute '{name}'")
    return getattr(import_module(f"rsaflow.{_HOMES[name]}"), name)
