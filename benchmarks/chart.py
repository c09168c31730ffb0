"""Draws the benchmark's results as an SVG chart.

chart.py CHART.svg RESULTS.json...   a row in a later file replaces that row in an earlier one
"""

import argparse
import json
import math
import xml.etree.ElementTree as xml
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

LEFT, PLOT_WIDTH, RIGHT, TOP, ROW_HEIGHT, BOTTOM = 190, 480, 70, 78, 19, 14
# Ratios are drawn on a logarithmic axis, so that a loss and the equal win look equally large.
TICKS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
WIN, LOSS, INK, GRID = "#2b7bba", "#d9772b", "#24292f", "#d8dee4"


@dataclass
class Row:
    name: str
    mean: float
    worst: float
    goal: float


def read_results(paths: list[Path], pattern: str | None) -> tuple[str, list[Row]]:
    """The machine, and the rows that were timed beside a peer."""
    machines: set[str] = set()
    rows: dict[str, Row] = {}
    for path in paths:
        results = json.loads(path.read_text())
        machines.add(f"{results['processor']}, {results['threads']} threads")
        for row in results["rows"]:
            name, summary = row["name"], row.get("all")
            if summary and (fnmatch(name, pattern) if pattern else not name.startswith("variant-")):
                rows[name] = Row(name, summary["geometric_mean"], summary["worst"], row["goal"])
    if len(machines) > 1:
        raise ValueError(f"the results come from different machines: {'; '.join(sorted(machines))}")
    if not rows:
        raise ValueError("the results have no row to draw")
    return machines.pop(), list(rows.values())


def x_of(ratio: float) -> float:
    shown = min(max(ratio, TICKS[0]), TICKS[-1])
    return LEFT + PLOT_WIDTH * math.log(shown / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def add(svg: xml.Element, tag: str, text: str | None = None, **attributes: float | str) -> None:
    spelled = {
        key.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}" for key, value in attributes.items()
    }
    xml.SubElement(svg, tag, spelled).text = text


def draw_row(svg: xml.Element, row: Row, y: float) -> None:
    start, end = sorted((x_of(1), x_of(row.mean)))
    add(svg, "text", row.name, x=LEFT - 10, y=y + 4, text_anchor="end")
    add(svg, "rect", x=start, y=y - 6, width=end - start, height=12, fill=WIN if row.mean >= 1 else LOSS)
    add(svg, "line", x1=x_of(row.goal), x2=x_of(row.goal), y1=y - 8, y2=y + 8, stroke=INK, stroke_width=2)
    add(svg, "circle", cx=x_of(row.worst), cy=y, r=3, fill="white", stroke=INK)
    add(svg, "text", f"{row.mean:.2f}", x=LEFT + PLOT_WIDTH + RIGHT - 14, y=y + 4, text_anchor="end")


def draw(machine: str, rows: list[Row]) -> xml.Element:
    width, height = LEFT + PLOT_WIDTH + RIGHT, TOP + ROW_HEIGHT * len(rows) + BOTTOM
    style = {"font-family": "sans-serif", "font-size": "12", "fill": INK}
    svg = xml.Element("svg", style, xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    add(svg, "rect", width=width, height=height, fill="white")
    add(svg, "text", "The fastest peer's time over Tulle's", x=14, y=22, font_size=15, font_weight="bold")
    add(svg, "text", f"Bar: geometric mean. Circle: worst input. Line: goal. {machine}.", x=14, y=42)
    for tick in TICKS:
        add(svg, "line", x1=x_of(tick), x2=x_of(tick), y1=TOP - 4, y2=height - BOTTOM, stroke=GRID)
        add(svg, "text", f"{tick:g}", x=x_of(tick), y=TOP - 10, text_anchor="middle")
    for number, row in enumerate(rows):
        draw_row(svg, row, TOP + ROW_HEIGHT * (number + 0.5))
    return svg


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws the results of tulle-bench --json.")
    parser.add_argument("chart", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--rows", help="a shell pattern; by default, all but the variants")
    arguments = parser.parse_args()
    try:
        if arguments.chart.suffix != ".svg":
            raise ValueError(f"the chart comes first and must end in .svg, which {arguments.chart} does not")
        svg = draw(*read_results(arguments.results, arguments.rows))
        xml.indent(svg)
        arguments.chart.write_text(xml.tostring(svg, encoding="unicode") + "\n")
    except KeyError as error:
        parser.exit(1, f"the results lack the key {error}\n")
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
