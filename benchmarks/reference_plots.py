"""The figures of benchmarks.references."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

COLOUR = "#2b6777"


def draw_aurocs(panels: Mapping[str, Mapping[str, Sequence[float]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 2.4 * len(panels)), layout="constrained")
    heights = [len(aurocs) for aurocs in panels.values()]
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, aurocs) in zip(all_axes, panels.items(), strict=True):
        style = {"medianprops": {"color": COLOUR, "linewidth": 2}, "flierprops": {"markersize": 3}}
        axes.boxplot(list(aurocs.values()), tick_labels=list(aurocs), orientation="horizontal", **style)
        axes.invert_yaxis()
        axes.set_title(f"{title}: {len(next(iter(aurocs.values())))} factors", loc="left")
        axes.grid(axis="x", alpha=0.3)
    all_axes[-1].set_xlabel("AUROC of each factor")
    figure.savefig(path, dpi=110)


def draw_attention(signs: Sequence[str], attention: Mapping[str, list[list[float]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 2.8), layout="constrained")
    for at, (axes, sign) in enumerate(zip(figure.subplots(1, len(signs), sharex=True), signs, strict=True)):
        places = np.arange(len(sign.split()))
        for shift, colour, (name, paid) in zip(
            (-0.2, 0.2), (COLOUR, "#d9a441"), attention.items(), strict=True
        ):
            axes.barh(places + shift, paid[at], height=0.38, color=colour, label=name)
        axes.set(yticks=places, yticklabels=sign.split(), xlim=(0, 1))
        axes.invert_yaxis()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=100)
