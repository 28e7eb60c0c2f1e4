#!/usr/bin/env python3
"""Draws a terminal's screen as SVG.

tmux capture-pane -e -p -N | scripts/screenshot.py > top.svg
"""

import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

CELL_WIDTH = 9
CELL_HEIGHT = 19
MARGIN = 14
BACKGROUND = "#14171c"
FOREGROUND = "#d8dee9"
BASIC = ["#14171c", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d8dee9"]
SGR = re.compile(r"\x1b\[([0-9;]*)m")


@dataclass(frozen=True)
class Pen:
    fore: str = FOREGROUND
    back: str = BACKGROUND
    bold: bool = False
    dim: bool = False
    reverse: bool = False


def palette(number: int) -> str:
    """The xterm colour with this number."""
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    steps = ((number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6)
    return "#" + "".join(f"{55 + 40 * step if step else 0:02x}" for step in steps)


def restyle(pen: Pen, parameters: str) -> Pen:
    codes = iter(int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            pen = Pen()
        elif code in (1, 2, 22):
            pen = replace(pen, bold=code == 1, dim=code == 2)
        elif code in (7, 27):
            pen = replace(pen, reverse=code == 7)
        elif 30 <= code <= 49:
            if code % 10 == 8:
                next(codes)  # 5: a number from the palette follows
                colour = palette(next(codes))
            elif code % 10 == 9:
                colour = FOREGROUND if code == 39 else BACKGROUND
            else:
                colour = palette(code % 10)
            pen = replace(pen, fore=colour) if code < 40 else replace(pen, back=colour)
    return pen


def cells(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def draw_run(text: str, column: int, row: int, pen: Pen) -> Iterator[str]:
    fore, back = (pen.back, pen.fore) if pen.reverse else (pen.fore, pen.back)
    x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
    if back != BACKGROUND:
        width = sum(map(cells, text)) * CELL_WIDTH
        yield f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{back}"/>'
    look = (' font-weight="bold"' if pen.bold else "") + (' opacity="0.6"' if pen.dim else "")
    # Each word is placed by itself, so that columns line up in any font.
    for word in re.finditer(r"\S+", text):
        left = x + sum(map(cells, text[: word.start()])) * CELL_WIDTH
        yield f'<text x="{left}" y="{y + 14}" fill="{fore}"{look}>{escape(word[0])}</text>'


def to_svg(screen: str) -> str:
    lines = screen.removesuffix("\n").split("\n")
    pen = Pen()
    shapes: list[str] = []
    widest = 0
    for row, line in enumerate(lines):
        column = 0
        for index, piece in enumerate(SGR.split(line)):
            if index % 2:
                pen = restyle(pen, piece)
            elif piece:
                shapes.extend(draw_run(piece, column, row, pen))
                column += sum(map(cells, piece))
        widest = max(widest, column)
    width, height = widest * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            'font-family="DejaVu Sans Mono, Menlo, monospace" font-size="14.95">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
            *shapes,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(to_svg(sys.stdin.buffer.read().decode()).encode() + b"\n")
