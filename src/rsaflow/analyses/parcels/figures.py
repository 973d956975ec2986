"""Each model's score in each parcel, on the brain."""

from rsaflow.analyses.parcels.mapping import Painted, ParcelPage
from rsaflow.io.brains import read_grid, read_maps
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.viz.brains import BrainMap, draw_brains
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.wording import CORRECTIONS, number


def parcel_maps(material: Material[ParcelPage]) -> Drawing:
    options, spec = material.options, material.options.spec
    page, views = draw_brains(material, [_map(material, one) for one in options.maps])
    sentences = [
        f"Each model's {COMPARATOR_LABELS[spec.comparator]} with the RDM of each parcel, averaged "
        "over the subjects who have data there.",
        views,
        f"Black outlines mark parcels that are significant with a {CORRECTIONS[spec.correction]} "
        f"of {material.alpha:g} over all RDMs and models of the comparison.",
        "A cosine is tested against its score with shuffled labels."
        * (spec.comparator in UNCENTRED),
        f"Each subject has their own atlas, and that of {options.whose} is shown."
        * bool(options.whose),
        f"{options.left_out} more maps are in the table and in files." * bool(options.left_out),
    ]
    return Drawing(page, " ".join(filter(None, sentences)))


def _map(material: Material[ParcelPage], one: Painted) -> BrainMap:
    spec, rows = material.options.spec, material.rows(model=one.model)
    rows = rows[(rows.contrast.fillna("") == (one.contrast or "")) & rows.score.notna()]
    title, scale = f"Model: {material.labels[one.model]}", COMPARATOR_LABELS[spec.comparator]
    if contrast := spec.contrasts.get(one.contrast or ""):
        title, scale = f"{title}, {contrast.phrase}", contrast.scale(scale)
    significant = (rows.p_corrected.astype(float) <= material.alpha).sum()
    remark = f"{significant} of {len(rows)} parcels significant"
    remark += f", {rows.p.isna().sum()} not tested" * bool(rows.p.isna().any())
    if len(rows):
        best = rows.loc[rows.score.idxmax()]
        remark += f"; highest: {best.parcel} ({number(best.score)})"
    scores, p = (read_maps(file)[0] for file in one.files.values())
    grid, backdrop = read_grid(one.files["score"]), material.options.backdrop
    return BrainMap(title, remark, scale, grid, scores, backdrop, p <= material.alpha)
