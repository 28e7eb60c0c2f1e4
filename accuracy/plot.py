"""Draws predicted against measured speed-up as an SVG, on logarithmic axes."""

import html
import math

from accuracy.prediction import Prediction

SIDE, LEFT, TOP = 480, 60, 20
LARGEST = 100  # speed-ups beyond the axes are drawn at their edge
SMALLEST = 0.8
TICKS = (1, 2, 5, 10, 20, 50, 100)
COLOURS = {"real servers and libraries": "#0072b2", "small programs": "#d55e00"}


def along(speedup: float) -> float:
    shown = min(max(speedup, SMALLEST), LARGEST)
    return SIDE * math.log(shown / SMALLEST) / math.log(LARGEST / SMALLEST)


def x(speedup: float) -> str:
    return f"{LEFT + along(speedup):.1f}"


def y(speedup: float) -> str:
    return f"{TOP + SIDE - along(speedup):.1f}"


def axes() -> list[str]:
    low, high = SMALLEST, LARGEST
    parts = []
    for tick in TICKS:
        grid = f"M{x(tick)} {y(low)}V{y(high)}M{x(low)} {y(tick)}H{x(high)}"
        parts += [
            f'<path d="{grid}" stroke="#e4e4e4"/>',
            f'<text x="{x(tick)}" y="{TOP + SIDE + 18}" text-anchor="middle">{tick}</text>',
            f'<text x="{LEFT - 8}" y="{y(tick)}" dy="4" text-anchor="end">{tick}</text>',
        ]
    for row, (name, colour) in enumerate(COLOURS.items()):
        parts.append(
            f'<text x="{LEFT + 30}" y="{TOP + 24 + 18 * row}" fill="{colour}">{name}</text>'
        )
    return parts + [
        f'<path d="M{x(low)} {y(low)}L{x(high)} {y(high)}" stroke="#888"/>',
        f'<text x="{LEFT + SIDE // 2}" y="{TOP + SIDE + 40}" text-anchor="middle">'
        "measured speed-up</text>",
        f'<text transform="translate(20 {TOP + SIDE // 2}) rotate(-90)" text-anchor="middle">'
        "predicted speed-up, with its range</text>",
    ]


def mark(runs: list[Prediction]) -> str:
    """A pair's median prediction, or a cross on the axis if no run gave a number."""
    problem, across = runs[0].problem, x(runs[0].measured)
    colour = list(COLOURS.values())[0 if problem.software else 1]
    shape = f'<path d="M{across} {y(SMALLEST)}m-4 -4l8 8m0 -8l-8 8"/>'
    if stated := sorted((r.predicted for r in runs if r.predicted), key=lambda s: s.expected):
        middle = stated[len(stated) // 2]
        shape = f'<path d="M{across} {y(middle.low)}V{y(middle.high)}" opacity="0.4"/>'
        shape += f'<circle cx="{across}" cy="{y(middle.expected)}" r="2.5"/>'
    title = f"<title>{html.escape(problem.name)}</title>"
    return f'<g stroke="{colour}" fill="{colour}">{title}{shape}</g>'


def svg(predictions: list[Prediction]) -> str:
    pairs: dict[tuple[str, str], list[Prediction]] = {}
    for prediction in predictions:
        pairs.setdefault((prediction.problem.name, prediction.fix), []).append(prediction)
    size = f'width="{LEFT + SIDE + 20}" height="{TOP + SIDE + 50}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="font: 13px sans-serif">',
            f'<rect {size} fill="white"/>',
            *axes(),
            *map(mark, pairs.values()),
            "</svg>\n",
        ]
    )
