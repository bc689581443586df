"""Matplotlib figures with a shared style. Avoids pyplot, so no display is required."""

import warnings
from io import BytesIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# The Okabe-Ito palette, which is colour-blind safe.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#f0e442", "#000000")
GREY = "#8a8f98"

matplotlib.rc("axes", prop_cycle=f"cycler(color={COLOURS})", titlelocation="left")
matplotlib.rc("axes.spines", top=False, right=False)
matplotlib.rc("legend", frameon=False)
matplotlib.rc("font", size=11)
# Otherwise a label with two dollar signs is parsed as mathtext.
matplotlib.rc("text", parse_math=False)


def create_figure(width: float = 9, height: float = 4.5) -> Figure:
    """Create an empty figure. Sizes are in inches; the report's column is 9 wide."""
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def create_chart(width: float = 9, height: float = 4.5) -> tuple[Figure, Axes]:
    figure = create_figure(width, height)
    return figure, figure.add_subplot()


def render_png(figure: Figure) -> bytes:
    buffer = BytesIO()
    with warnings.catch_warnings():
        # A missing glyph renders as a box, and the report's tables still show the text.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()
