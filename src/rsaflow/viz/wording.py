"""Numbers and lists as figures and captions print them."""

import math
from collections.abc import Iterable, Mapping

from rsaflow.study.distance import DISTANCE_LABELS

CORRECTIONS = {"fwe": "family-wise error rate", "fdr": "false discovery rate"}
SCALES = {
    "percentiles": "percentiles",
    "raw": "raw values",
    "z": "z scores",
    "mean": "divided by the mean",
}


def number(value: float, digits: int = 2) -> str:
    return "n/a" if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def p_text(p: float) -> str:
    """Two significant digits, or more where fewer would turn 0.0496 into 0.05."""
    if math.isnan(p):
        return "no p"
    if p < 1e-4:
        return "p < 0.0001"
    return f"p = {p:.4f}" if p < 0.001 or 0.0495 <= p < 0.0505 else f"p = {p:#.2g}"


def series(items: Iterable[str]) -> str:
    """'a', 'a and b', 'a, b and c'; with semicolons if the items hold commas."""
    *first, last = list(items) or ["none"]
    mark = ";" if any("," in item for item in (*first, last)) else ","
    joint = "; and " if mark == ";" and len(first) > 1 else " and "
    return f"{mark} ".join(first) + joint + last if first else last


def distances_sentence(distances: Mapping[str, str]) -> str:
    """From the distance of each title. One that was computed elsewhere is not known."""
    titles: dict[str, list[str]] = {}
    for title, distance in distances.items():
        if distance in DISTANCE_LABELS:
            titles.setdefault(DISTANCE_LABELS[distance], []).append(title)
    everywhere = any(len(some) == len(distances) for some in titles.values())
    parts = (name + f" for {series(some)}" * (not everywhere) for name, some in titles.items())
    return f"Dissimilarity is {'; '.join(parts)}." if titles else ""
