"""The page reaches nothing that it should not, and cannot hold the check up."""

import http.client
import json

import pytest
from page_tools import app, need_chromium

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.pages import check_page, chromium
from pytest_assertiva.pages.site import open_site

NOTES = """<script>const send = (method) => fetch("/notes", { method }).then(() => (out.textContent = method))</script>
<button onclick="send('DELETE')">Delete all</button> <button onclick="send('GET')">Refresh</button> <p id="out"></p>
<form method="post" action="/sign"><input name="who" value="me" readonly> <button>Sign</button></form>
<button onclick="fetch('/logout')">Log out</button>
<script>fetch("/token/" + localStorage.token)</script>
<script>onpagehide = () => [navigator.sendBeacon("/bye"), fetch("/bye", { method: "POST", keepalive: true })]
</script>"""


@pytest.fixture(autouse=True)
def browser(need):
    need_chromium(need)


@pytest.fixture
def check(tmp_path):
    def check(page, **options):
        (tmp_path / "index.html").write_text(page, encoding="utf-8")
        return check_page(tmp_path, **{"steps": 12} | options)

    return check


def test_nothing_outside_the_folder_is_served(project):
    project.write({"site/index.html": "page", "site/.env": "hidden", "secret.txt": "outside"})
    (project.root / "site" / "link.txt").symlink_to(project.root / "secret.txt")
    with open_site(str(project.root / "site")) as site:

        def status(path):
            connection = http.client.HTTPConnection(site.origin.removeprefix("http://"))
            connection.request("GET", path)
            with connection.getresponse() as response:
                return response.status

        assert status("/") == 200
        assert {status(path) for path in ("/../secret.txt", "/%2e%2e/secret.txt", "/link.txt", "/.env", "/%00")} == {
            404
        }


def test_other_origins_are_blocked_and_listed_until_they_are_allowed(check):
    with app("") as (other, requests):
        page = f"""<img src="{other}/logo.png">
        <button onclick="fetch('{other}/data').then((r) => r.text())">Load</button>
        <button onclick="new WebSocket('{other.replace("http", "ws")}/live')">Listen</button>"""
        report = check(page)
        assert requests == []
        assert {url.rpartition("/")[2] for url in report.blocked} == {"logo.png", "data", "live"}
        assert report.passed  # The rejected fetch is our doing.
        check(f'<img src="{other}/logo.png">', allow_origins=other)
        assert {path for _, path, _, _ in requests} == {"/logo.png"}


def test_a_blocked_script_is_neither_a_finding_nor_a_pass(check):
    with app("") as (other, _):
        report = check(f'<script src="{other}/charts.js"></script> <button onclick="Chart.draw()">Draw</button>')
    assert (report.findings, report.passed) == ([], False)
    assert "--allow-origin" in report.incomplete[0]


def test_a_running_app_is_only_read_unless_writes_are_allowed(tmp_path):
    with app(NOTES) as (url, requests):
        state = {
            "cookies": [{"name": "user", "value": "7", "url": url}],
            "origins": [{"origin": url, "localStorage": [{"name": "token", "value": "abc"}]}],
        }
        (tmp_path / "state.json").write_text(json.dumps(state), encoding="utf-8-sig")
        report = check_page(url, steps=10, login_state=tmp_path / "state.json", avoid="log out")
        assert report.passed
        assert {f"DELETE {url}/notes", f"POST {url}/sign"} <= set(report.withheld)
        assert {(method, cookie) for method, _, cookie, _ in requests} == {("GET", "user=7")}
        assert {path for _, path, _, _ in requests} - {"/favicon.ico"} == {"/", "/notes", "/token/abc"}

        assert check_page(url, steps=10, allow_writes=True).withheld == []
        assert {("DELETE", ""), ("POST", "who=me")} <= {(method, body) for method, _, _, body in requests}


def test_a_hang_and_endless_dialogs_are_cut_off_and_stated(check, monkeypatch):
    monkeypatch.setattr(chromium, "HANG_CPU_SECONDS", 2)
    report = check(
        """<button onclick="for (;;) alert('Again')">Nag</button> <button onclick="for (;;);">Spin</button>"""
    )
    assert (report.findings, report.passed) == ([], False)
    nag, spin = report.incomplete
    assert nag == 'The page was cut off after 50 dialogs in a row. Click "Nag".'
    assert spin.endswith('s of work without an answer. Click "Spin".')


def test_a_page_that_never_loads_is_unanswered(check):
    with pytest.raises(Unanswered, match="does not finish loading"):
        check("<script>for (;;) confirm('Sure?')</script>")


def test_what_follows_from_a_stale_page_is_not_reported_again(check):
    report = check(
        """<ul id="list"></ul> <button onclick="items = items.filter((item) => !item.done)">Clear completed</button>
        <script>let items = [{ name: "Ash" }, { name: "Beech", done: true }, { name: "Cedar" }];
        const draw = () => (list.innerHTML = items.map(({ name, done }) => `<li class="${done ? "done" : ""}">${name}
          <button onclick="items = items.filter((item) => item.name !== '${name}'); draw()">Delete</button>`).join(""));
        draw()</script>""",
        steps=60,
    )
    assert [finding.message for finding in report.findings] == ['"Clear completed" leaves "Beech", which is ticked.']


def test_timers_clocks_and_chance_raise_no_alarm(check):
    report = check(
        """<p id="time"></p> <p id="die">Rolled 1</p> <p id="note"></p>
        <label><input type="checkbox"> Sound</label> <input aria-label="Sides" type="number" value="6">
        <button onclick="die.textContent = 'Rolled ' + Math.ceil(Math.random() * 1000)">Calculate</button>
        <script>let seconds = 0; setInterval(() => (time.textContent = `Open for ${++seconds} s`), 1000)</script>""",
        steps=80,
    )
    assert report.passed, report.explain()
