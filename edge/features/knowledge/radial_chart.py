"""Draws the knowledge graph radially: heat at the centre, signs on a circle, edges as chords."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from edge.adapters.html_report.figures import COLOURS, GREY, create_chart
from edge.features.knowledge.graph import CHANGE_BY_RELATION, KnowledgeGraph, Sign

_CHANGE_RADIUS = 0.45
_RELATION_COLOURS: dict[str, str] = dict(zip(CHANGE_BY_RELATION, COLOURS, strict=True))
_MINED_EDGE_COLOUR = "#333333"


def draw_graph(graph: KnowledgeGraph) -> Figure:
    figure, axes = create_chart(11, 11.5)
    signs = [
        s for relation in CHANGE_BY_RELATION for s in graph.signs.values() if s.relation == relation
    ]
    # Positions are complex numbers, so rotation and scaling are multiplications.
    positions = {s.name: complex(np.exp(-2j * np.pi * i / len(signs))) for i, s in enumerate(signs)}
    by_change = defaultdict(list)
    for sign in signs:
        by_change[sign.change].append(sign)
        _draw_sign(axes, sign, positions[sign.name])
    for change, change_signs in by_change.items():
        _draw_change(axes, change, change_signs, positions)
    _draw_hub(axes, "estrus", 0j)
    for given, then in sorted({(name, e.then) for e in graph.edges for name in e.given}):
        _draw_concomitant(axes, positions[given], positions[then])

    colour_by_kind = {"include": GREY, **_RELATION_COLOURS, "concomitant": _MINED_EDGE_COLOUR}
    legend_handles = [
        Line2D([], [], color=c, label=kind.replace("_", " ")) for kind, c in colour_by_kind.items()
    ]
    figure.legend(handles=legend_handles, loc="outside lower center", ncols=5)
    axes.set(xlim=(-1.75, 1.75), ylim=(-1.75, 1.75), aspect="equal")
    axes.set_axis_off()
    return figure


def _draw_sign(axes: Axes, sign: Sign, position: complex) -> None:
    size = 30 + 700 * (sign.support or 0)
    axes.scatter(position.real, position.imag, size, _RELATION_COLOURS[sign.relation], zorder=3)
    is_on_right = position.real >= 0
    axes.text(
        1.06 * position.real,
        1.06 * position.imag,
        sign.label,
        rotation=np.angle(position if is_on_right else -position, deg=True),
        rotation_mode="anchor",
        ha="left" if is_on_right else "right",
        va="center",
    )


def _draw_change(
    axes: Axes, change: str, signs: list[Sign], positions: Mapping[str, complex]
) -> None:
    hub = _CHANGE_RADIUS * positions[signs[len(signs) // 2].name]
    _draw_line(axes, 0j, hub, GREY)
    for sign in signs:
        _draw_line(axes, hub, positions[sign.name], _RELATION_COLOURS[sign.relation])
    _draw_hub(axes, change, hub)


def _draw_line(axes: Axes, start: complex, end: complex, colour: str) -> None:
    axes.plot([start.real, end.real], [start.imag, end.imag], color=colour, alpha=0.5, zorder=1)


def _draw_hub(axes: Axes, name: str, position: complex) -> None:
    box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": GREY}
    axes.text(position.real, position.imag, name, ha="center", va="center", bbox=box, zorder=4)


def _draw_concomitant(axes: Axes, start: complex, end: complex) -> None:
    # Curve towards the centre, so that edges between adjacent signs stay inside the circle.
    curvature = 0.5 if (end / start).imag < 0 else -0.5
    axes.add_patch(
        FancyArrowPatch(
            (start.real, start.imag),
            (end.real, end.imag),
            connectionstyle=f"arc3,rad={curvature * (1.2 - abs(end - start) / 2)}",
            arrowstyle="-|>",
            mutation_scale=14,
            shrinkB=7,
            color=_MINED_EDGE_COLOUR,
            zorder=2,
        )
    )
