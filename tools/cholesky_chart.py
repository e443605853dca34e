"""Draw the chart of docs/cholesky.md: `tilestep bench --cholesky --json | cholesky_chart.py`."""

import json
import math
import sys

LEFT, UNIT, TOP, PITCH = 190, 50, 40, 24  # pixels; UNIT is the length of cuSOLVER's speed


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def chart(device: str, rows: list[dict[str, float]]) -> str:
    width = max(LEFT + UNIT * math.ceil(max(row["speedup"] for row in rows) + 1), 560)
    bottom = TOP + PITCH * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, 22, f"Speed as a multiple of cuSOLVER's, on an {device}"),
    ]
    for index, row in enumerate(rows):
        y, length = TOP + PITCH * index, UNIT * row["speedup"]
        label = f"{row['count']} of n = {row['n']}" + (", solved" if row["rhs"] else "")
        parts += [
            text(LEFT - 8, y + 14, label, "end"),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="18" fill="#4c78a8"/>',
            text(LEFT + max(length, UNIT) + 6, y + 14, f"{row['speedup']:.2f}"),
        ]
    parts += [
        f'<path d="M{LEFT + UNIT} {TOP - 4}V{bottom}" stroke="black" stroke-dasharray="4"/>',
        text(LEFT + UNIT, bottom + 16, "cuSOLVER", "middle"),
        "</svg>",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    report = json.load(sys.stdin)
    print(chart(report["device"], report["cholesky"]))
