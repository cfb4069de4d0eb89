"""The charts, drawn by pygal with no style of their own: the page colours them, light or dark."""

from collections.abc import Sequence
from itertools import accumulate
from math import log10
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

import pygal  # type: ignore[import-untyped]
from markupsafe import Markup
from msgspec import Struct

from jevk.ledger import wording
from jevk.ledger.readiness import percent
from jevk.ledger.report.series import Series
from jevk.ledger.summary import Summary

_WIDTH, _HEIGHT, _ROW = 540, 230, 20
_PHONE_WIDTH = 310
_FASTEST_MS = 0.01  # The ledger's resolution.
_SHARES = [0, 0.25, 0.5, 0.75, 1]


class Chart(Struct, frozen=True):
    svg: Markup
    legend: list[str]  # In the order of the classes color-0, color-1 and so on.
    note: str = ""


class Charts:
    """Text in an SVG shrinks with it, so a phone gets its own, narrower drawing of each chart."""

    def __init__(self, summary: Summary, series: Series, narrow: bool) -> None:
        self._summary, self._series, self._narrow = summary, series, narrow
        self._width = _PHONE_WIDTH if narrow else _WIDTH

    def verdicts(self) -> Chart | None:
        series = self._series
        if not series.verdicts:
            return None
        chart = self._dated(pygal.StackedBar, series, value_formatter="{:,.0f}".format)
        for result in ("confirmed", "regret", "unknown"):
            chart.add(result, [count or None for count in series.by_period(series.verdicts[result])])
        days = series.periods()[1]
        return _drawn(chart, note="A bar is a day." if days == 1 else f"A bar is {days} days.")

    def savings(self) -> Chart | None:
        series = self._series
        if not series.saved:
            return None
        chart = self._dated(
            pygal.Line, series, value_formatter=wording.size, fill=True, include_x_axis=True, dots_size=2
        )
        for name in ("saved", "would have saved"):
            chart.add(name, list(accumulate(series.by_period(series.saved[name]))))
        return _drawn(chart)

    def regret(self) -> Chart | None:
        summary = self._summary
        # The same figures as the table below, so that the two agree under any filter.
        rows = [
            (
                f"{name} · {each.judge}" if each.judge else name,
                each,
                point.readiness.limit if point.readiness else None,
            )
            for name, point in summary.points.items()
            for each in {
                figures.judge: figures for figures in point.evidence if figures.regret is not None
            }.values()
        ]
        if not rows:
            return None
        rows.sort(key=lambda row: row[1].regret or 0.0)
        chart = self._rows([row[0] for row in rows], xrange=(0, 1), x_value_formatter=percent)
        chart.x_labels = _SHARES[:: 2 if self._narrow else 1]
        chart.add(
            "95% interval",
            _segments([((s.interval[0], y), (s.interval[1], y)) for y, (_, s, _) in enumerate(rows)]),
            show_dots=False,
        )
        rates = [(s.regret, y) for y, (_, s, _) in enumerate(rows)]
        chart.add("regret", rates, stroke=False)
        chart.add(
            "limit",
            _segments([((x, y - 0.3), (x, y + 0.3)) for y, (_, _, x) in enumerate(rows) if x]),
            show_dots=False,
        )
        return _drawn(chart)

    def latency(self) -> Chart | None:
        summary = self._summary
        rows = sorted(
            (each.median_ms, each.p95_ms, f"{name} · {each.judge}" if each.judge else name)
            for name, point in summary.points.items()
            for each in {figures.judge: figures for figures in point.evidence}.values()  # The last version.
        )
        if not rows:
            return None
        spans = [[(log10(max(ms, _FASTEST_MS)), y) for ms in row[:2]] for y, row in enumerate(rows)]
        decades = range(-2, max(1, int(max(span[1][0] for span in spans)) + 1) + 1)
        chart = self._rows(
            [row[2] for row in rows],
            xrange=(decades[0], decades[-1]),
            x_value_formatter=lambda power: wording.duration(10**power),
        )
        chart.x_labels = list(decades)[:: 2 if self._narrow else 1]
        chart.add("up to the 95th percentile", _segments(spans), show_dots=False)
        chart.add("median", [span[0] for span in spans], stroke=False)
        return _drawn(chart)

    def calibration(self) -> Chart | None:
        series = self._series
        if not series.certainty:
            return None
        chart = self._chart(
            pygal.XY,
            width=self._width * (1 if self._narrow else 2),
            xrange=(0.5, 1),
            range=(0, 1),
            value_formatter=percent,
            x_value_formatter=percent,
        )
        chart.x_labels, chart.y_labels = [0.5, 0.6, 0.7, 0.8, 0.9, 1], _SHARES
        chart.add("as sure as it is right", [(0.5, 0.5), (1, 1)], show_dots=False)
        for judge, bands in sorted(series.certainty.items()):
            means = [tuple(map(fmean, zip(*bands[band], strict=True))) for band in sorted(bands)]
            chart.add(_text(f"{judge} ({sum(map(len, bands.values())):,})"), means)
        return _drawn(chart)

    def _chart(self, kind: Any, **options: Any) -> Any:
        plain = {
            "css": [],
            "js": [],
            "show_legend": False,
            "disable_xml_declaration": True,
            "no_prefix": True,
        }
        sizes = {"width": self._width, "height": _HEIGHT, "margin": 6, "margin_right": 24, "dots_size": 4.5}
        style = pygal.style.Style(label_font_size=11, major_label_font_size=11)
        return kind(**plain | sizes | {"truncate_label": -1, "max_scale": 5, "style": style} | options)

    def _dated(self, kind: Any, series: Series, **options: Any) -> Any:
        starts = series.periods()[0]
        chart = self._chart(
            kind,
            show_minor_x_labels=False,
            x_labels_major_every=-(-len(starts) // (2 if self._narrow else 5)),
            margin_right=36,
            **options,
        )
        chart.x_labels = [start.isoformat() for start in starts]
        return chart

    def _rows(self, names: Sequence[str], **options: Any) -> Any:
        """Named rows along one axis of figures."""
        height = max(_HEIGHT, 40 + _ROW * len(names))
        chart = self._chart(
            pygal.XY,
            height=height,
            range=(-0.5, len(names) - 0.5),
            show_x_guides=True,
            allow_interruptions=True,
            **options,
        )
        chart.y_labels = [
            {"value": y, "label": _text(name)[: 20 if self._narrow else None]} for y, name in enumerate(names)
        ]
        return chart


def _segments(lines: Sequence[Sequence[tuple[float, float]]]) -> list[tuple[float, float] | None]:
    return [end for line in lines for end in (*line, None)]


def _text(name: str) -> str:
    """XML cannot hold control characters."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in name[:40])


def _drawn(chart: Any, note: str = "") -> Chart:
    """Only the drawing is kept. The rest is for pygal's own script and style sheets."""
    root = ElementTree.fromstring(chart.render())
    for node in root.iter():
        node.tag = node.tag.rpartition("}")[2]
    for node in list(root.iter()):
        node[:] = [child for child in node if child.tag not in ("defs", "desc", "title")]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img"}
    svg = ElementTree.tostring(root, encoding="unicode")
    return Chart(Markup(svg), [options["title"] for _, options in chart.raw_series], note)
