"""Request checks, login and sessions."""

import json
import re

import pytest

from edge.common.config.panel import PanelSettings as PanelSettings
from edge.common.types.errors import UserError
from edge.panel.app import PAGES
from edge.panel.login import MAX_FAILED_LOGINS_PER_MINUTE
from edge.panel.password import set_password
from tests.support.cli import run_penside

SERVED_FORM = {"animal": "7", "answer": "served"}
PROXY_SETTINGS = {"names": ["barn.test"]}
# Written by version 0.1.0 for "old password".
RELEASED_PASSWORD_FILE = {
    "format": 1,
    "salt": "dHYsqeVp5pxYHBMPAwWMlw==",
    "digest": (
        "esOkpotYf/Omyaa7wrVxY5roju1vzNK2zRHFduoFJeS7zkhQ54MXRPso2MmqSyWpu3QYqFocrFLr+kcEBxNozg=="
    ),
    "ticket": "L3AJEs9vlPWN7vlEW-Q7qNCFTz2wR2p44MGN6qyTU1w",
}


def test_only_loopback_hosts_need_no_password():
    assert PanelSettings().host == "127.0.0.1"
    hosts = {"localhost": False, "::1": False, "0.0.0.0": True, "::": True, "192.0.2.7": True}
    assert {host: PanelSettings(host=host).needs_password for host in hosts} == hosts


def test_start_fails_on_public_host_without_password(make_panel):
    with pytest.raises(UserError, match="penside panel password"):
        make_panel(panel={"host": "0.0.0.0"}).start()


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_cross_site_post_is_rejected(panel, headers):
    assert panel.http.post("/answer", data=SERVED_FORM, headers=headers).status_code == 403
    assert panel.get_events("7") == []


def test_only_same_origin_post_records_event_and_redirect_stays_local(panel):
    assert panel.http.get("/answer", params=SERVED_FORM).status_code == 405
    headers = {"Origin": panel.url.rstrip("/"), "Referer": "http://other.test//other.test"}
    response = panel.http.post("/answer", data=SERVED_FORM, headers=headers)
    assert response.headers["location"].startswith("/?entry=")
    assert len(panel.get_events("7")) == 1


def test_unknown_host_header_is_rejected(panel):
    assert panel.http.get("/", headers={"Host": "other.test"}).status_code == 421
    response = panel.http.get("/", headers={"Host": "localhost"})
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_chunked_body_is_rejected(panel):
    assert panel.http.post("/preview", content=iter([b"x"])).status_code == 413


def test_oversized_form_is_rejected(panel):
    assert panel.http.post("/login", data={"password": "x" * 600_000}).status_code == 413


def test_proxied_request_is_rejected_without_password(panel):
    response = panel.http.get("/", headers={"X-Forwarded-For": "192.0.2.7"})
    assert (response.status_code, "panel.names" in response.text) == (403, True)


def test_routes_require_login_and_new_password_ends_session(make_panel):
    panel = make_panel(panel=PROXY_SETTINGS)
    password = set_password(panel.config)
    panel.start()
    for path in (*PAGES, "/revision", "/camera.jpg", "/vulva.jpg"):
        assert panel.http.get(path).headers["location"].startswith("/login")
    assert panel.http.post("/answer", data=SERVED_FORM).headers["location"] == "/login"
    assert panel.get_events("7") == []

    assert panel.http.post("/login", data={"password": "wrong"}).status_code == 403
    cookie = panel.http.post("/login", data={"password": password}).headers["set-cookie"]
    assert "httponly" in cookie.lower()
    assert "Nothing to do" in panel.get_page_text()

    (password_path,) = (panel.config.data_dir / "panel").iterdir()
    assert password not in password_path.read_text()
    assert password_path.stat().st_mode & 0o077 == 0
    set_password(panel.config, "another one")
    assert panel.http.get("/").headers["location"] == "/login"


def test_failed_logins_are_rate_limited(make_panel, monkeypatch):
    monkeypatch.setattr("edge.panel.login.MINUTE", 3600)
    panel = make_panel(panel=PROXY_SETTINGS)
    set_password(panel.config)
    panel.start()
    attempts = range(MAX_FAILED_LOGINS_PER_MINUTE + 1)
    status_codes = [panel.http.post("/login", data={"password": "x"}).status_code for _ in attempts]
    assert status_codes == [403] * MAX_FAILED_LOGINS_PER_MINUTE + [429]


def test_each_browser_has_its_own_session_that_survives_a_restart(make_panel):
    panel = make_panel(panel=PROXY_SETTINGS)
    form = {"password": set_password(panel.config)}
    panel.start()
    cookies = []
    for _ in range(2):
        cookies.append(panel.http.post("/login", data=form).headers["set-cookie"].split(";")[0])
        panel.http.cookies.clear()
    panel.stop()
    panel.start()

    def get_status_codes():
        return [panel.http.get("/", headers={"Cookie": cookie}).status_code for cookie in cookies]

    assert len(set(cookies)) == 2
    assert get_status_codes() == [200, 200]
    set_password(panel.config, form["password"])
    assert get_status_codes() == [303, 303]


@pytest.mark.parametrize(("scheme", "is_secure"), [("http", False), ("https", True)])
def test_session_cookie_is_secure_only_over_https(make_panel, scheme, is_secure):
    panel = make_panel(panel=PROXY_SETTINGS)
    form = {"password": set_password(panel.config)}
    headers = {"Host": "barn.test", "Origin": f"{scheme}://barn.test"}

    response = panel.start().http.post("/login", data=form, headers=headers)

    assert ("; secure" in response.headers["set-cookie"]) == is_secure


def test_login_accepts_a_password_file_of_version_0_1(make_panel):
    panel = make_panel(panel=PROXY_SETTINGS)
    path = panel.config.data_dir / "panel" / "password.json"
    path.parent.mkdir()
    path.write_text(json.dumps(RELEASED_PASSWORD_FILE))

    panel.start().http.post("/login", data={"password": "old password"})

    assert panel.http.get("/").status_code == 200


@pytest.mark.parametrize(
    ("requested_url", "expected_url"),
    [("/animal?name=a%2Fb", "/animal?name=a%2Fb"), ("/revision", "/"), ("/nowhere", "/")],
)
def test_login_returns_to_requested_page_and_logout_ends_session(
    make_panel, requested_url, expected_url
):
    panel = make_panel(panel=PROXY_SETTINGS)
    form = {"password": set_password(panel.config)}
    login_page = panel.start().http.get(requested_url, follow_redirects=True).text

    response = panel.http.post(re.search(r'action="(.*?)"', login_page)[1], data=form)

    assert response.headers["location"] == expected_url
    assert "Log out" in panel.get_page_text()
    panel.http.post("/logout")
    assert panel.http.get("/").headers["location"] == "/login"


def test_password_command_says_when_no_login_is_required(tmp_path):
    config_path = tmp_path / "box.yaml"
    for host, has_notice in (("127.0.0.1", True), ("0.0.0.0", False)):
        config_path.write_text(f"farm: f\ndevice: d\ndata_dir: data\npanel: {{host: {host}}}\n")
        output = run_penside("panel", "password", "--config", config_path).stdout
        assert ("It does not apply yet" in output) == has_notice
