"""The app as a course would host it: no Landlock, behind nginx, under a prefix, and in a frame."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests import live
from tests.arrayscope.runner.jobs import until
from tests.browser import learner
from tests.tiers import sampled

PREFIX = "/course/arrayscope"
MANUAL = (live.ROOT / "docs" / "deploying.md").read_text(encoding="utf-8")
SANDBOX = "allow-scripts allow-same-origin allow-downloads"
# What an unprivileged nginx needs around the manual's part, and a page that frames the app.
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log access.log;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    {manual}
}}
"""
FRAMING = """
    location = /lecture {{
        default_type text/html;
        return 200 '<iframe src="{url}" sandbox="{sandbox}" width=1250 height=700></iframe>';
    }}
"""


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """The address of nginx."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not nginx or sys.platform != "linux":
        (pytest.fail if os.environ.get("CI") else pytest.skip)("It needs Linux and nginx.")
    folder = tmp_path_factory.mktemp("nginx")
    command = [sys.executable, "-m", "tests.browser.without_landlock", "--no-browser", "--port"]
    with live.serving(command) as server:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        address = f"http://127.0.0.1:{port}"
        framing = FRAMING.format(url=f"{address}{PREFIX}/", sandbox=SANDBOX)
        manual = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
        manual = manual.replace(":8501;", f":{server.port};")
        manual = manual.replace("listen 80;", f"listen 127.0.0.1:{port};{framing}")
        (folder / "nginx.conf").write_text(CONFIGURATION.format(manual=manual))
        with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                until(lambda: (folder / "nginx.pid").exists() or proxy.poll() is not None)
                yield address
            finally:
                proxy.terminate()


@pytest.mark.parametrize("framed", sampled([False, True], every=2), ids=["prefix", "frame"])
def test_links_share_downloads_drafts_and_the_checker_work(browser, hosted, tmp_path, framed):
    base, problems = hosted + PREFIX, []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        # Under another name, the framing page is another site.
        page.goto(f"{hosted.replace('127.0.0.1', 'localhost')}/lecture" if framed else f"{base}/")
        app = page.frames[-1]
        live.settle(app)
        expect(app.get_by_text("runs confined")).to_be_visible(timeout=90_000)

        links = app.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
        assert links
        assert [link for link in links if not link.startswith(base)] == []
        app.locator(".st-key-card-precision a").first.click()
        until(lambda: page.wait_for_timeout(20) or app.url.startswith(f"{base}/precision"))
        live.settle(app)

        app.get_by_role("button", name="Share").click()
        expect(app.get_by_text(f"{base.removeprefix('http://')}/").first).to_be_visible()
        page.keyboard.press("Escape")

        live.go(app, "/promotion?view=table")
        with page.expect_download() as download:
            app.get_by_role("button", name="CSV").click()
        assert "bfloat16" in download.value.path().read_text(encoding="utf-8-sig")

        live.go(app, "/precision?view=sum")
        expect(app.get_by_role("figure")).to_contain_text("terms added")

        live.go(app, learner.CHAIN)
        canary = tmp_path / "canary"
        canary.write_text("canary")
        for code, verdict in [
            (f"open({str(canary)!r})", "PermissionError"),
            (learner.RIGHT, "pass,"),
        ]:
            learner.editor(app).click()
            page.keyboard.press("Control+a")
            page.keyboard.insert_text(code)
            learner.button(app, "Check").click()
            expect(app.get_by_text(verdict).first).to_be_visible(timeout=90_000)
            live.settle(app)

        app.goto(app.url)  # A deep link, which also shows whether the browser kept the work.
        live.settle(app)
        learner.expect_code(app, learner.RIGHT)
        with page.expect_download() as download:
            learner.button(app, "Export").click()
        progress = json.loads(download.value.path().read_bytes())
        assert progress["exercises"]["fused_chain"]["passed"] == learner.RIGHT
    assert problems == []
