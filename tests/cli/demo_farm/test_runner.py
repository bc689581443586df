"""`penside demo`, end to end."""

import os
import re
import signal
import subprocess
import urllib.request

from tests.support.cli import PENSIDE_EXECUTABLE, run_penside_json


def test_demo_raises_sow_and_cow_alerts_and_fills_graph(tmp_path):
    result = run_penside_json(
        "demo", "--once", cwd=tmp_path, env={**os.environ, "TMPDIR": tmp_path}
    )

    kinds = [alert["kind"] for alert in result["alerts"]]
    assert kinds.count("sow_swelling") == 1
    assert kinds.count("cow_heat") > 1
    assert result["graph"]["by_type"]["ABOUT"] >= len(kinds) - sum("box_" in k for k in kinds)
    assert result["graph"]["by_type"]["NEAR"] > 0
    assert list(tmp_path.glob("penside-demo-*")) == []


def test_demo_serves_panel_until_sigterm():
    with subprocess.Popen([PENSIDE_EXECUTABLE, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(m[0] for line in demo.stdout if (m := re.search(r"http://\S+", line)))
            with urllib.request.urlopen(url) as page:
                assert "Inseminate" in page.read().decode()
        finally:
            demo.send_signal(signal.SIGTERM)
        assert demo.wait(60) == 0
