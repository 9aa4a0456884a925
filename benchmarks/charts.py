from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

PRIMARY_COLOR, SECONDARY_COLORS = "#0f766e", ["#94a3b8", "#f59e0b", "#6366f1"]


def draw_bar_chart(title: str, groups: Mapping[str, Mapping[str, float]]) -> Figure:
    """One cluster of bars for each group. The first series gets PRIMARY_COLOR."""
    series = list(next(iter(groups.values())))
    figure = Figure(figsize=(8, 1 + 0.3 * len(groups) * (len(series) + 1)), layout="constrained")
    figure.suptitle(title)
    axes, height = figure.subplots(), 1 / (len(series) + 1)
    for series_index, (name, color) in enumerate(zip(series, [PRIMARY_COLOR, *SECONDARY_COLORS], strict=False)):
        positions = [index + series_index * height for index in range(len(groups))]
        bars = axes.barh(positions, [group[name] for group in groups.values()], height, label=name, color=color)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=9)
    axes.set_yticks([index + (len(series) - 1) * height / 2 for index in range(len(groups))], list(groups))
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.xaxis.set_visible(False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(series), frameon=False)
    return figure


def draw_lag_chart(title: str, panels: Mapping[str, Mapping[str, Sequence[tuple[float, float]]]]) -> Figure:
    """One scatter plot for each run. A point is a post's publication time and its lag."""
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    figure.suptitle(title)
    for axes, (name, series) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        for (label, points), color in zip(series.items(), [*SECONDARY_COLORS[:2], PRIMARY_COLOR], strict=False):
            axes.scatter(*zip(*points, strict=True), s=12, color=color, label=label)
        axes.set(title=name, xlabel="Seconds", yscale="log")
        axes.yaxis.set_major_formatter("{x:g} s")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
