"""The figures of clusters. Each must give the three verdicts on them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.page import BELOW, HEADING, MARGIN, Box, Drawing, Material, Page, grid, panel_width
from rsaflow.viz.panels import arrangement_panels, link_ends, share_scale
from rsaflow.viz.scores import plot_bars
from rsaflow.viz.style import add_lines, bare, round_ticks
from rsaflow.viz.tags import SpreadTags, Tags
from rsaflow.viz.wording import number, p_text
from rsaflow.workflow.drawing import Request

COUNTS, OVERLAPS = 1.0, 0.5
CHOSEN, STABLE, SCREENED = (
    "chosen region",
    "meets the criteria, has gaps",
    "meets the criteria only",
)
SHADES = {CHOSEN: "#f3c48d", STABLE: "#8fc3e6", SCREENED: "#dcdcdc"}
VERDICTS = 0.17  # the height of their line
WIDEST_SPACING, TALLEST = 0.6, 8.0
THICKEST, LINK = 2.2, "#666666"
ROW, SUMMARY = 0.19, 0.3
NAMES, BARS, MOST_PICTURES = 1.75, 2.5, 9
# Tol's muted colours and changing shapes, so that clusters are not taken for categories.
COLOURS = ("#332288", "#44aa99", "#999933", "#882255", "#88ccee", "#117733", "#aa4499")
MARKERS = "s^Dvo"


def cluster_sweep(material: Material) -> Drawing:
    """D-MST's cluster count and overlap against λ, for each depth limit."""
    settings = material.rows(part="cluster_settings")
    regions = material.rows(part="cluster_regions").copy()
    regions["verdict"] = [CHOSEN, *(STABLE if yes else SCREENED for yes in regions.stable[1:])]
    depths = settings.d_max.unique()
    columns = min(max(len(depths), 2), 4)
    boxes = grid(len(depths), columns, COUNTS + OVERLAPS + 0.72, top=0.45 + VERDICTS)
    legend = {name: shade for name, shade in SHADES.items() if name in set(regions.verdict)}
    page = material.page(boxes[-1].bottom - 0.21, legend)
    _head(page, material)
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
        f"against the cost λ of a cluster. {_region_sentence(material)}"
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


def cluster_forest_table(request: Request) -> Iterator[Row]:
    """Each condition's place in the consensus forest's drawing, beside its links and region."""
    from rsaflow.geometry.tree import forest_layout  # spares other figures the import of SciPy

    rows = request.results["cluster_links"]
    links = [[request.ids.index(row[end]) for end in ("id", "second")] for row in rows]
    points = forest_layout(len(request.ids), np.array(links, dtype=np.intp))
    for name, (x, y) in zip(request.ids, points.tolist(), strict=True):
        yield {"part": "layout", "id": name, "x": x, "y": y}
    yield from request.test_rows()


def cluster_forest(material: Material) -> Drawing:
    """The consensus trees, with links weighted by how often they occur."""
    nodes, links = material.rows(part="layout"), material.rows(part="cluster_links")
    points, ids, stimuli = nodes[["x", "y"]].to_numpy(float), list(nodes.id), material.stimuli
    width, height = np.ptp(points, axis=0) + 1.4
    spacing = min(WIDEST_SPACING, panel_width(1) / width, TALLEST / height)
    bottom, thickest = HEADING + VERDICTS + spacing * height, min(THICKEST, 9 * spacing)
    page = material.page(bottom + 0.22, material.category_legend())
    ax = bare(page.axes(_head(page, material, bottom)))
    share_scale([ax], [nodes], 0.7 * spacing)
    if len(links):
        widths = 0.15 + thickest * links.frequency.to_numpy(float)
        add_lines(ax, *link_ends(nodes, links), colors=LINK, linewidths=widths, zorder=0.9)
    if stimuli.pictured(ids):
        area, rim = (72 * 0.92 * spacing) ** 2, min(1.1, 3.5 * spacing)
        ax.scatter(nodes.x, nodes.y, area, "white", ec=stimuli.colours(ids), lw=rim)
        Tags(ax, stimuli, ids, points, 0.68 * spacing)
    else:
        ax.scatter(nodes.x, nodes.y, min(40, (45 * spacing) ** 2), stimuli.colours(ids), lw=0)
        SpreadTags(ax, stimuli, ids, points, 0.68 * spacing)
    key = {
        f"in {share:.0%} of forests": Line2D([], [], color=LINK, lw=0.15 + thickest * share)
        for share in (1, 0.5, 0.1)
    }
    page.legend(page.width / 2, bottom + 0.08, key, ncols=3)
    caption = (
        f"The consensus forest of {material.titles[0]}. Each tree is a cluster, and a link is "
        "thicker the more of the region's forests have it; lengths mean nothing. "
        f"{_region_sentence(material)}"
    )
    return Drawing(page, caption)


def cluster_scores(material: Material) -> Drawing:
    """How well each category of each hypothesis matches a part of the consensus forest."""
    scores, alpha = material.rows(part="cluster_scores"), material.alpha
    groups = list(scores.groupby("hypothesis", sort=False)) if len(scores) else []
    legend = {f"corrected p ≤ {alpha:g}": style.BLUE, "not significant": style.FAINT}
    legend = legend | {"chance (tick)": style.INK} if groups else {}
    top, summaries = 0.2 + VERDICTS, []
    page = material.page(top + SUMMARY * len(groups) + ROW * len(scores) + BELOW, legend)
    _head(page, material)
    for hypothesis, rows in groups:
        significant = rows.p_holm <= alpha
        summaries.append(
            f"{hypothesis.capitalize()}: {significant.sum()} of {len(rows)} significant, "
            f"mean score {number(rows.score.mean())} (chance {number(rows.chance.mean())})"
        )
        page.text(MARGIN, top + SUMMARY - 0.1, summaries[-1], weight="bold")
        box, last = Box(NAMES, top + SUMMARY, BARS, ROW * len(rows)), hypothesis == groups[-1][0]
        short = [style.shortened(name, NAMES - 0.55, style.NORMAL) for name in rows.set]
        ax = plot_bars(
            rows.score,
            [f"{name} ({size:.0f})" for name, size in zip(short, rows["size"], strict=True)],
            remarks=[p_text(p) for p in rows.p_holm],
            colours=np.where(significant, style.BLUE, style.FAINT).tolist(),
            label="overlap with the best subtree" * last,
            ax=page.axes(box),
        )
        ax.plot(rows.chance, range(len(rows)), "|", color=style.INK, ms=8, mew=1)
        ax.set(xlim=(0, 1), xticks=np.linspace(0, 1, 6))
        ax.tick_params(labelbottom=last)
        _draw_members(ax, material, rows)
        top = box.bottom
    if not groups:
        remark = "There is no category column and no image to test."
        page.text(page.width / 2, top + 0.2, remark, ha="center")
    caption = (
        f"Categories in the consensus forest of {material.titles[0]}. A score is 1 if a category "
        "forms a subtree by itself. Chance and p come from random sets of the same size that keep "
        "twins together, with Holm's correction over all categories. Sizes are in brackets. "
        f"{''.join(f'{line}. ' for line in summaries)}{_region_sentence(material)}"
    )
    return Drawing(page, caption)


def _draw_members(ax: Axes, material: Material, rows: pd.DataFrame) -> None:
    """A sample of each category's pictures, right of its bar."""
    for y, row in enumerate(rows.itertuples()):
        members = material.rows(part="cluster_sets", hypothesis=row.hypothesis, set=row.set).id
        pictured = [name for name in members if name in material.stimuli.files]
        sample = np.linspace(0, len(pictured) - 1, min(len(pictured), MOST_PICTURES)).astype(int)
        x = 1 + (1 + (ROW + 0.02) * np.arange(len(sample))) / BARS
        points = np.column_stack([x, np.full(len(x), y)])
        Tags(ax, material.stimuli, [pictured[index] for index in sample], points, ROW - 0.01)


def cluster_comparison_table(request: Request) -> list[Row]:
    """One arrangement, and the clusters that each method finds in it."""
    rows = arrangement_rows(request.rdms, request.seed)
    return [{"part": "arrangement", **row} for row in rows] + request.test_rows()


def cluster_comparison(material: Material) -> Drawing:
    """D-MST's clusters beside those of average linkage and k-means, on one arrangement."""
    places, links = material.rows(part="arrangement"), material.rows(part="cluster_links")
    cells = grid(4, 2, 3.2 if len(places) > 12 else 2.2, top=HEADING + VERDICTS)
    page = material.page(cells[-1].bottom, material.category_legend(), panels=4)
    _head(page, material)
    box = page.title(cells[0], "Arrangement")
    (first,) = arrangement_panels(page, [box], [places], material.stimuli)
    points, area = places.set_index("id")[["x", "y"]], np.clip(1500 / len(places), 4, 24)
    methods = material.rows(part="clusters").groupby("method", sort=False)
    for index, (method, rows) in enumerate(methods, start=1):
        agreement = f" (agreement {number(rows.adjusted_rand.iloc[0])})" if index > 1 else ""
        box = page.title(cells[index], method + agreement)
        ax = bare(page.axes(box, xlim=first.get_xlim(), ylim=first.get_ylim()))
        if index == 1 and len(links):
            add_lines(ax, *link_ends(places, links), colors=style.GREY, linewidths=0.4)
        for cluster, members in points.groupby(rows.cluster.to_numpy(int) - 1):
            colour, marker = COLOURS[cluster % len(COLOURS)], MARKERS[cluster % len(MARKERS)]
            ax.scatter(members.x, members.y, area, colour, marker=marker, lw=0, zorder=3)
    caption = (
        f"(a) The arrangement of {material.titles[0]}; the legend is for this panel. (b–d) The "
        "same points coloured by cluster: D-MST's consensus with its links, and average linkage "
        "and k-means at the same number of clusters. Agreement is the adjusted Rand index with "
        f"D-MST. {_region_sentence(material)}"
    )
    return Drawing(page, caption)


def _head(page: Page, material: Material, height: float = 0) -> Box:
    """Write the title and the three answers, and return the band below them."""
    region, band = material.rows(part="cluster_regions").iloc[0], page.width - 2 * MARGIN
    clusters = f"{region.clusters:.0f} cluster{'' if region.clusters == 1 else 's'}"
    title = f"{material.titles[0]}: {clusters}, {'stable' if region.stable else 'NOT STABLE'}"
    box = page.title(Box(MARGIN, 0, band, height), title, lettered=False)
    page.text(MARGIN, box.y + 0.05, "     ".join(_answers(material)))
    return box.inset(top=VERDICTS)


def _answers(material: Material) -> Iterator[str]:
    for row in material.rows(part="cluster_verdicts").itertuples():
        figures = [f"agreement {number(row.adjusted_rand)}"] * pd.notna(row.adjusted_rand)
        figures += [p_text(row.p)] * pd.notna(row.p)
        detail = f" ({', '.join(figures)})" * bool(figures)
        yield f"{row.question.capitalize()}: {row.answer}{detail}."


def _region_sentence(material: Material) -> str:
    region = material.rows(part="cluster_regions").iloc[0]
    opening = "The stable region" if region.stable else "No region is stable. The nearest miss"
    return (
        f"{opening} has {region.clusters:.0f} clusters at d_max = {region.d_max:.0f} and λ from "
        f"{region.lambda_from:.3g} to {region.lambda_to:.3g}, with mean overlap "
        f"{number(region.overlap)}. {' '.join(_answers(material))} Stable means the first two: "
        "the criteria of Baldassi et al., which noise can meet too, and valleys of density "
        "between the clusters. Replication is between two independent halves of the data, and "
        "needs no gaps."
    )
