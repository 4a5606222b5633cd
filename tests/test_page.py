"""The HTML report, in a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</title><img src=x onerror=alert(1)>"


def test_the_page_is_whole_offline_and_shows_names_as_text(cli):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    escaped = MARKUP.replace("<", "&lt;")
    Path("b.xml").write_text(Path("arm_changed.xml").read_text().replace('"q3"', f'"{escaped}"'))
    cli("check", "arm.xml", "b.xml", "--html", "page.html", code=1)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("page.html").resolve().as_uri())
        assert page.inner_text("h1") == "Different"
        assert page.locator("#layers li").count() == 9
        assert "limits" in page.locator("#layers .different").first.inner_text()
        assert MARKUP in page.inner_text("#differences") and MARKUP in page.inner_text(
            "#trees .differs"
        )
        assert page.locator("img").count() == 0 and len(requests) == 1
        assert page.locator("#overlay .mark").count() == 6
        assert page.locator("#overlay .solid.a").first.bounding_box()["width"] > 5
        assert page.locator("#rollout polyline").bounding_box()["width"] > 300


@pytest.mark.parametrize(
    ("b", "code"), [("arm_twin.xml", 0), ("reacher.xml", 1), ("gripper.urdf", 1)]
)
def test_every_pair_gets_a_page(cli, b, code):
    cli("check", "arm.xml", b, "--html", "page.html", code=code)
    assert ('id="rollout"' in Path("page.html").read_text()) == (code == 0)


def test_control_characters_do_not_reach_the_terminal(cli, edited):
    robot = edited("gripper.urdf", '<joint name="wrist"', '<joint name="&#x9b;2J&#10;EQUIVALENT"')
    assert "\\x9b2J\\nEQUIVALENT" in cli("check", "gripper.urdf", robot).stdout
