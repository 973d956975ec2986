"""What every figure of clusters must say: whether they are stable."""

from rsaflow.viz.page import Material
from rsaflow.viz.wording import number, p_text


def verdict(material: Material) -> str:
    region = material.rows(part="cluster_regions").iloc[0]
    clusters = f"{region.clusters:.0f} cluster{'' if region.clusters == 1 else 's'}"
    return f"{material.titles[0]}: {clusters}, {'stable' if region.stable else 'NOT STABLE'}"


def region_sentence(material: Material) -> str:
    region = material.rows(part="cluster_regions").iloc[0]
    opening = (
        "The stable region has" if region.stable else "No region is stable. The nearest miss has"
    )
    return (
        f"{opening} {region.clusters:.0f} clusters at d_max = {region.d_max:.0f} and λ from "
        f"{region.lambda_from:.3g} to {region.lambda_to:.3g}, with mean overlap "
        f"{number(region.overlap)}. It {'passes' if region.passes_screen else 'fails'} the "
        f"published criteria, and {'beats' if region.beats_surrogates else 'does not beat'} "
        f"structureless surrogates ({p_text(region.p)})."
    )
