"""Records to an SVG chart of the throughput that targets kept."""

from html import escape

from bench.parts import Record
from bench.stats import Estimate
from bench.tables import grouped, overhead_rows, ratio
from bench.tracers import NONE, OURS

LEFT, SPAN, WIDTH, ROW = 190, 480, 730, 18
LONGEST = 1.2  # the ratio at the right edge
GOAL = 0.99


def x_of(kept: float) -> float:
    return round(LEFT + SPAN * min(kept, LONGEST) / LONGEST, 1)


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y + 12}" {style}>{escape(words)}</text>'


def bar(y: int, label: str, tracer: str, kept: Estimate) -> list[str]:
    colour = "#2b7bba" if tracer in OURS else "#b8bec5" if tracer == NONE else "#e0923c"
    length = round(x_of(kept.ratio) - LEFT, 1)
    shapes = [
        text(LEFT - 8, y, label, 'text-anchor="end"'),
        f'<rect x="{LEFT}" y="{y + 2}" width="{length}" height="12" fill="{colour}"/>',
        text(LEFT + SPAN + 10, y, f"{kept.ratio:.2f}"),
    ]
    if kept.interval:
        low, high = map(x_of, kept.interval)
        shapes.append(f'<path d="M{low} {y + 5}v6m0 -3H{high}m0 -3v6" stroke="#111" fill="none"/>')
    return shapes


def svg(records: list[Record]) -> str:
    sections: dict[str, list[tuple[str, str, Estimate]]] = {}
    for (subject, tracer), group in grouped(r for r in records if r["part"] == "peers").items():
        label = f"conclevel, {tracer}" if tracer in OURS else tracer
        sections.setdefault(subject, []).append((label, tracer, ratio(group)))
    for rows in sections.values():
        rows.sort(key=lambda row: -row[2].ratio)
    overhead = overhead_rows([r for r in records if r["part"] == "overhead"])
    for (subject, tracer), group in overhead.items():
        label = subject if tracer == "default" else f"{subject}, {tracer}"
        sections.setdefault("conclevel by workload", []).append((label, tracer, ratio(group)))

    title = f"Share of throughput kept, with 95% intervals. The dashed line is {GOAL}."
    shapes, y = [text(10, 6, title, 'font-size="14"')], 2 * ROW
    for heading, rows in sections.items():
        shapes.append(text(10, y, heading, 'font-weight="bold"'))
        for label, tracer, kept in rows:
            y += ROW
            shapes += bar(y, label, tracer, kept)
        y += ROW + 8
    shapes.append(f'<path d="M{x_of(GOAL)} {2 * ROW}V{y}" stroke="#555" stroke-dasharray="3"/>')
    shapes += [text(x_of(i / 5), y, f"{i / 5:.1f}", 'text-anchor="middle"') for i in range(7)]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}"'
            ' font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
