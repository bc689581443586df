import pytest

from edge.adapters.html_report.figures import create_chart
from edge.adapters.html_report.page import ReportPage
from edge.common.types.errors import UserError


def test_page_escapes_text_and_inlines_images():
    name = "<b>Zoë</b> $\\oops$ 牛"
    figure, axes = create_chart(2, 1)
    axes.set_title(name)
    page = ReportPage(name)
    page.add_heading(name)
    page.add_text(name)
    page.add_table([name, "none"], [[name, None]])
    page.add_figure(figure, name)

    html = page.render_html()

    assert "<b>" not in html
    assert html.count("&lt;b&gt;Zoë") == 8
    assert "<td></td>" in html
    assert html.count('src="') == html.count('src="data:image/png;base64,') == 1


def test_save_error_names_unwritable_path(tmp_path):
    (tmp_path / "nowhere").touch()
    with pytest.raises(UserError, match=r"nowhere.report\.html"):
        ReportPage("Herd").save_html(tmp_path / "nowhere" / "report.html")
