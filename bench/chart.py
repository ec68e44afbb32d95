"""Draws the instructions that each route takes, relative to native, as SVG."""

from html import escape

PATTERNS = ("message", "start_wait", "allreduce", "put_flush", "window_ignore/128", "window_status/128", "testany/256")
COLOURS = ("#999999", "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#cc79a7")
BAR, LABELS, UNIT, PANEL = 11, 130, 130, 470


def draw(counts: dict[str, dict[str, dict[str, float]]]) -> str:
    """`counts` goes by back end, route and pattern."""
    names = list(dict.fromkeys(name for routes in counts.values() for name in routes))
    group = BAR * len(names) + 10
    width, height = PANEL * len(counts), 60 + group * len(PATTERNS)
    shapes = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for place, name in enumerate(names):
        shapes.append(f'<text x="{10 + 150 * place}" y="16" fill="{COLOURS[place % len(COLOURS)]}">■ {escape(name)}</text>')
    for panel, (back_end, routes) in enumerate(counts.items()):
        left = panel * PANEL + LABELS
        shapes.append(f'<text x="{left}" y="42" font-weight="bold">{back_end}: instructions, native = 1</text>')
        for row, pattern in enumerate(PATTERNS):
            top = 52 + row * group
            shapes.append(f'<text x="{left - 6}" y="{top + group // 2}" text-anchor="end">{pattern}</text>')
            for name, figures in routes.items():
                ratio, place = figures[pattern] / routes["native"][pattern], names.index(name)
                length, y = UNIT * min(ratio, 2.3), top + BAR * place
                shapes.append(f'<rect x="{left}" y="{y}" width="{length:.0f}" height="{BAR - 1}" fill="{COLOURS[place % len(COLOURS)]}"/>'
                              f'<text x="{left + length + 4:.0f}" y="{y + 9}" font-size="10">{ratio:.2f}</text>')
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">\n'
            + "\n".join(shapes) + "\n</svg>\n")
