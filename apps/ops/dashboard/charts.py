"""Computes line charts that a template renders as SVG, so the dashboard needs no chart library."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from apps.ops.monitoring.history import MAX_SAMPLE_GAP

VIEWBOX_SIZE = 100  # Both width and height. The browser scales the SVG.

type Series = Iterable[tuple[datetime, float | None]]
type TimeRange = tuple[datetime, datetime]


class Line(NamedTuple):
    label: str
    path: str


class Chart(NamedTuple):
    title: str
    lines: list[Line]
    axis_labels: list[str]  # The top, middle and bottom of the y-axis.
    target_y: float | None


def create_chart(
    title: str,
    series_by_label: dict[str, Series],
    time_range: TimeRange,
    format_value: Callable[[float], str],
    *,
    min_axis_limit: float = 10,
    target: float | None = None,
) -> Chart:
    points_by_label = {
        label: [(timestamp, value) for timestamp, value in series if value is not None]
        for label, series in series_by_label.items()
    }
    values = (value for points in points_by_label.values() for _, value in points)
    axis_limit = _round_axis_limit(max([min_axis_limit, *values]))
    lines = [Line(label, _create_path(points, time_range, axis_limit)) for label, points in points_by_label.items()]
    axis_labels = [format_value(value) for value in (axis_limit, axis_limit / 2, 0)]
    return Chart(title, lines, axis_labels, target and _get_y(target, axis_limit))


def _create_path(points: list[tuple[datetime, float]], time_range: TimeRange, axis_limit: float) -> str:
    start, end = time_range
    commands = []
    previous_timestamp: datetime | None = None
    for timestamp, value in points:
        position = f"{VIEWBOX_SIZE * (timestamp - start) / (end - start):.2f},{_get_y(value, axis_limit)}"
        is_continuous = previous_timestamp and timestamp - previous_timestamp <= MAX_SAMPLE_GAP / 2
        # "h0" is a zero-length segment, which renders an isolated point as a dot.
        commands.append(f"L{position}" if is_continuous else f"M{position}h0")
        previous_timestamp = timestamp
    return "".join(commands)


def _get_y(value: float, axis_limit: float) -> float:
    return round(VIEWBOX_SIZE * (1 - value / axis_limit), 1)


def _round_axis_limit(value: float) -> float:
    magnitude = 10 ** math.floor(math.log10(value))
    return next(factor * magnitude for factor in (1, 2, 3, 4, 6, 8, 10) if factor * magnitude >= value)
