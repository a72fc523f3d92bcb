"""Draws trellis.png: a trellis of width 3 that has grown its fourth slice."""

import itertools
from pathlib import Path

from matplotlib.figure import Figure

SOURCE, SINK = (0, 1), (5, 1)
SLICES = [[(x, y) for y in range(3)] for x in range(1, 5)]
figure = Figure((8, 3.2), layout="constrained")
axes = figure.add_subplot(xlim=(-0.4, 5.4), ylim=(-0.7, 2.9))
axes.axis("off")


def draw_edge(tail, head, colour="#c8ccd0", width=1.0):
    bend = {0: 0.5, 1: 0.22, 2: -0.5}[tail[1]] if head[0] - tail[0] == 2 else 0
    style = {"arrowstyle": "-", "color": colour, "lw": width, "connectionstyle": f"arc3,rad={bend}"}
    axes.annotate("", head, tail, arrowprops=style, zorder=1)


for tails, heads in [*itertools.pairwise([[SOURCE], *SLICES, [SINK]]), (SLICES[2], [SINK])]:
    for tail, head in itertools.product(tails, heads):
        draw_edge(tail, head)
for colour, heights in {"#2471a3": [2, 1, 2], "#c0392b": [0, 1, 0, 1]}.items():
    for tail, head in itertools.pairwise([SOURCE, *enumerate(heights, 1), SINK]):
        draw_edge(tail, head, colour, 3)
axes.scatter(*zip(SOURCE, SINK, *itertools.chain(*SLICES), strict=True), 130, "white", edgecolors="#333", zorder=2)
for x, name in enumerate(["source", "slice 1", "slice 2", "slice 3", "slice 4 (added)", "sink"]):
    axes.text(x, -0.65, name, ha="center")
axes.text(1, 2.55, "an early class keeps its shortcut to the sink", color="#2471a3")
axes.text(0, -0.25, "a later class", color="#c0392b")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
