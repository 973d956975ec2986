"""Each searchlight map on the brain."""

from typing import Any

import pandas as pd

from rsaflow.analyses.searchlight.settings import GROUP, SearchlightPage
from rsaflow.analyses.shuffled import Mapped
from rsaflow.io.brains import is_surface, read_grid, read_maps
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.study.distance import distance_phrase
from rsaflow.viz.brains import BrainMap, draw_brains
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.wording import number, p_text, series
from rsaflow.workflow.drawing import Request


def searchlight_table(request: Request[SearchlightPage]) -> list[dict[str, Any]]:
    """The rows of the models' maps, or those of the differences and contrasts."""
    _, first, _ = request.options.panels[0]
    maps = [one for one in request.options.spec.maps if one.two_sided == first.two_sided]
    keys = {(one.model, one.contrast or "n/a") for one in maps}
    return [r for r in request.test_rows() if (r["model"], r.get("contrast", "n/a")) in keys]


def searchlight(material: Material[SearchlightPage]) -> Drawing:
    options, maps, rows = material.options, [], []
    for member, one, backdrop in options.panels:
        own = material.rows(model=one.model)
        own = own[own.member.fillna("") == member].assign(contrast=own.get("contrast"))
        rows.append(row := own[own.contrast.fillna("") == (one.contrast or "")].iloc[0])
        file, marked = options.files.of(member, one), None
        if _tested(row):
            marked = read_maps(options.files.of(member, one, "ptfce"))[0] <= material.alpha
        title, scale = _title(material, one, row), _scale(options, one, member)
        shown = (
            read_grid(file),
            read_maps(file)[0],
            backdrop,
            marked,
            (row.x_mm, row.y_mm, row.z_mm),
        )
        maps.append(BrainMap(title, _remark(row, _unit(options)), scale, *shown))
    page, views = draw_brains(material, maps)
    return Drawing(page, _caption(material, rows, views))


def _unit(options: SearchlightPage) -> str:
    return "vertices" if is_surface(options.files.ending) else "voxels"


def _tested(row: Any) -> bool:
    return row.member == GROUP and pd.isna(row.withheld)


def _title(material: Material[SearchlightPage], one: Mapped, row: Any) -> str:
    who = str(row.member).replace("_ses-", ", session ").replace("sub-", "subject ", 1)
    who = f"{row.subjects:.0f} subjects" if row.member == GROUP else who
    what = material.options.spec.title(one, material.labels)
    return f"Model: {what}" + f"; {who}" * bool(who)


def _scale(options: SearchlightPage, one: Mapped, member: str) -> str:
    score = COMPARATOR_LABELS[options.spec.comparator]
    if one.contrast:
        return options.spec.contrasts[one.contrast].scale(score)
    return ("difference in " if one.two_sided else "mean " * (member == GROUP)) + score


def _remark(row: Any, unit: str) -> str:
    peak = f"peak {number(row.peak_score)}"
    if not _tested(row):
        return f"{peak}; not tested"
    clusters = f"{row.voxels_in_clusters:,.0f} of {row.voxels:,} {unit} in significant clusters"
    alone = f"{row.significant_voxels:,.0f} significant alone"
    return f"{peak}; {clusters} ({p_text(row.p_tfce)}), and {alone}"


def _caption(material: Material[SearchlightPage], rows: list[Any], views: str) -> str:
    options, first = material.options, rows[0]
    spec, unit, two_sided = options.spec, _unit(options), options.panels[0][1].two_sided
    given = f" (given {series(material.labels[name] for name in spec.given)})" * bool(spec.given)
    parts = [
        f"Searchlight: the {COMPARATOR_LABELS[spec.comparator]}{given} between each model and the "
        f"RDM of a {'sphere' if unit == 'voxels' else 'disc'} of radius {spec.radius_mm:g} mm, "
        f"whose patterns were compared by {distance_phrase(spec.distance, spec.noise)}.",
        views,
    ]
    if tested := [row for row in rows if _tested(row)]:
        flips = min(row.flips for row in tested)
        parts.append(
            f"A tested map's peak is its highest t. Black outlines mark p ≤ {material.alpha:g}, "
            f"{'two' if two_sided else 'one'}-sided, corrected over {unit} and models by the "
            f"highest cluster-enhanced t in each of {flips:,.0f} sign flips of the subjects. They "
            "show that a cluster holds an effect, and not where that ends."
        )
        if first.comparator in UNCENTRED:
            parts.append("A cosine is above 0 wherever conditions differ, whatever the model.")
        if (least := (1 + two_sided) / flips) > material.alpha:
            parts.append(f"With so few subjects no p can be below {least:.3g}.")
    if first.member != GROUP:
        parts.append("Not tested: a map of one subject.")
    if any(one.contrast for _, one, _ in options.panels):
        parts.append("Noisier data score lower, so unequal noise alone can give a contrast.")
    if not two_sided and (design := max(abs(row.design_score) for row in rows)) > 0:
        parts.append(f"The measured noise alone would score up to ±{number(design)}.")
    if options.left_out:
        parts.append(f"{options.left_out} more maps are in the table and in files.")
    return " ".join(parts)
