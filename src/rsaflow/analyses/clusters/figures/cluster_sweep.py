"""D-MST's cluster count and overlap against λ, for each depth limit."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from rsaflow.analyses.clusters.figures.verdict import region_sentence, verdict
from rsaflow.viz import style
from rsaflow.viz.axes import round_ticks
from rsaflow.viz.page import Drawing, Material, grid

COUNTS, OVERLAPS = 1.0, 0.5
SHADES = {"stable": "#8fc3e6", "nearest miss": "#f3c48d", "passes the screen only": "#dcdcdc"}


def draw(material: Material) -> Drawing:
    settings = material.rows(part="cluster_settings")
    regions = material.rows(part="cluster_regions").copy()
    regions["verdict"] = ["stable" if yes else "passes the screen only" for yes in regions.stable]
    if not regions.stable.iloc[0]:
        regions.loc[regions.index[0], "verdict"] = "nearest miss"
    depths = settings.d_max.unique()
    columns = min(max(len(depths), 2), 4)
    boxes = grid(len(depths), columns, COUNTS + OVERLAPS + 0.72, top=0.45)
    legend = {name: shade for name, shade in SHADES.items() if name in set(regions.verdict)}
    page = material.page(boxes[-1].bottom - 0.21, legend)
    page.row(0, 0, verdict(material))
    for index, (depth, cell) in enumerate(zip(depths, boxes, strict=True)):
        rows, box = settings[settings.d_max == depth], cell.inset(left=0.38, right=0.04)
        counts = page.axes(box._replace(height=COUNTS))
        counts.set_title(rf"$d_\mathrm{{max}}$ = {depth:.0f}", parse_math=True)
        overlaps = page.axes(box._replace(y=box.y + 0.1 + COUNTS, height=OVERLAPS), xlabel="λ")
        overlaps.sharex(counts)
        _draw_counts(counts, rows, len(material.ids))
        overlaps.plot(rows.lam, rows.overlap, color=style.INK)
        overlaps.axhline(0.9, color=style.GREY, lw=0.5, ls="--")
        overlaps.set(ylim=(min(0.8, settings.overlap.min()) - 0.03, 1.02))
        round_ticks(overlaps.yaxis, 2)
        round_ticks(overlaps.xaxis, 4)
        overlaps.xaxis.set_major_formatter(lambda lam, _: f"{lam:.3g}".replace("-", "−"))
        for axes, label in ((counts, "clusters"), (overlaps, "overlap")):
            axes.set_ylabel(label if index % columns == 0 else "")
            for region in regions[regions.d_max == depth].itertuples():
                shade = SHADES[region.verdict]
                axes.axvspan(region.lambda_from, region.lambda_to, color=shade, lw=0.8, zorder=0)
    caption = (
        f"D-MST clustering of {material.titles[0]}. For each depth limit, the mean number of "
        "clusters (± 1 standard deviation over runs) and the mean overlap of the runs' links, "
        f"against the cost λ of a cluster. {region_sentence(material)}"
    )
    return Drawing(page, caption)


def _draw_counts(axes: Axes, rows: pd.DataFrame, objects: int) -> None:
    low, high = rows.mean_clusters - rows.sd_clusters, rows.mean_clusters + rows.sd_clusters
    axes.fill_between(rows.lam, low, high, color=style.INK, alpha=0.25, lw=0)
    axes.plot(rows.lam, rows.mean_clusters, color=style.INK)
    ticks = [count for count in (1, 3, 10, 30, 100, 300, 1000) if count <= objects]
    axes.set(yscale="log", ylim=(0.85, 1.15 * objects))
    axes.set_yticks(ticks, map(str, ticks))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.tick_params(labelbottom=False)
