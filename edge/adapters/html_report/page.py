"""Self-contained HTML reports. All text is escaped."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from edge.common.system.files import save_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ReportTable(NamedTuple):
    """A table for both terminal output and HTML reports."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""


_TEMPLATE_PATH = Path(__file__).with_name("page.html")


class ReportPage:
    """Collects blocks in order and renders them as one HTML file."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks: list[dict[str, object]] = []

    def add_heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def add_text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def add_table(self, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table. None renders as an empty cell; numbers are not rounded."""
        self._blocks.append({"kind": "table", "columns": columns, "rows": list(rows)})

    def add_section(self, table: ReportTable) -> None:
        """Add `table` with its title as a heading."""
        self.add_heading(table.title)
        self.add_table(table.columns, table.rows)

    def add_figure(self, figure: "Figure", caption: str) -> None:
        """Add `figure` as an inline PNG. `caption` is also its alt text."""
        # Imported here, so that commands that only print tables do not load Matplotlib.
        from edge.adapters.html_report.figures import render_png

        encoded_png = b64encode(render_png(figure)).decode()
        self._blocks.append({"kind": "figure", "png": encoded_png, "text": caption})

    def render_html(self) -> str:
        # Imported here, so that commands that only print tables do not load Jinja.
        from jinja2 import Environment, StrictUndefined

        jinja = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined)
        template = jinja.from_string(_TEMPLATE_PATH.read_text(encoding="utf-8"))
        return template.render(title=self._title, blocks=self._blocks)

    def save_html(self, path: Path) -> None:
        save_file(path, self.render_html().encode())
