"""The HTML report, in a real browser."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

MARKUP = "</script></title><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def opened(browser):
    """Opens a file. The page may then ask for nothing else, and raise no error."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    requests, errors = set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", errors.append)

    def go(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield go
    page.close()
    assert len(requests) == 1 and not errors


def view(page):
    return imread(io.BytesIO(page.locator("#view").screenshot()))[..., :3]


@pytest.mark.slow
def test_the_page_is_whole_offline_and_shows_names_as_text(cli, opened):
    escaped = MARKUP.replace("<", "&lt;")
    Path("b.xml").write_text(Path("arm_changed.xml").read_text().replace('"q3"', f'"{escaped}"'))
    cli("check", "arm.xml", "b.xml", "--html", "page.html", code=1)
    page = opened("page.html")
    assert page.inner_text("h1") == "Different"
    assert page.locator("#layers li").count() == 9
    assert "limits" in page.locator("#layers .different").first.inner_text()
    for place in ("#differences", "#trees .differs", "#sliders"):
        assert MARKUP in page.inner_text(place)
    assert page.locator("img").count() == 0
    assert page.locator("#rollout polyline").bounding_box()["width"] > 300


def shares(picture):
    """Of the view below its legend, how much is strongly in A's colour, and how much in B's."""
    redder = picture[80:, :, 0] - picture[80:, :, 2]
    return (redder < -0.25).mean(), (redder > 0.25).mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "caption"),
    [
        ('range="-20 45"', 'range="-50 10"', "range"),
        ('pos="0.01 0.02 0"', 'pos="0.01 0.05 0"', "centre of mass"),
        ('pos="0 -0.12 0"', 'pos="0.03 -0.12 0.03"', "axis"),
        ('size="0.05 0.03 0.01"', 'size="0.03 0.06 0.01"', "colliders"),
    ],
)
def test_a_chosen_finding_is_drawn_for_both_files(cli, edited, opened, old, new, caption):
    cli(
        "check", "everything.xml", edited("everything.xml", old, new), "--html", "page.html", code=1
    )
    page = opened("page.html")
    home = page.evaluate("stage.orbit.radius")
    page.click("#differences button")
    assert caption in page.inner_text("#caption")
    assert page.evaluate("stage.orbit.radius") < home
    assert min(shares(view(page))) > 0.002
    page.click("#reset-camera")
    assert page.evaluate("stage.orbit.radius") == home


@pytest.mark.slow
def test_joints_that_one_file_has_are_drawn_named_and_listed(cli, edited, opened):
    finger = re.compile(r'<body name="short_finger".*?</body>', re.DOTALL)
    without = edited("reacher.xml", finger, "", re.compile('<motor name="short.*'), "")
    cli("check", without, "reacher.xml", "--html", "page.html", code=1)
    page = opened("page.html")
    page.click("#differences button")
    in_a, in_b = shares(view(page))
    assert in_a == 0 < in_b and page.inner_text("#labels") == "short_finger"
    assert "only in B" in page.locator("#trees tr", has_text="short_finger").inner_text()


@pytest.mark.slow
def test_the_controls_and_the_picture_agree(cli, edited, opened):
    robot = edited("arm.xml", 'range="-20 120"', 'range="30 120"')
    cli("check", robot, robot, "--html", "page.html")
    page = opened("page.html")
    page.evaluate("window.pose = () => overlay.robots.b.links.at(-1).frame.matrix.toArray()")
    start, typed = page.evaluate("pose()"), page.locator("#sliders input[type=number]")
    assert max(float(field.input_value()) for field in typed.all()) == pytest.approx(0.5236)
    typed.first.fill("0.7")
    assert float(page.input_value("#joint-1")) == 0.7 and page.evaluate("pose()") != start
    page.click("#reset-pose")
    assert typed.first.input_value() == "0" and page.evaluate("pose()") == start

    typed.first.fill("0.7")
    page.uncheck("#show-a")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    turn = page.evaluate("overlay.robots.b.links[1].frame.matrix.elements")
    assert np.arctan2(turn[1], turn[0]) == pytest.approx(float(typed.first.input_value()))
    assert page.evaluate("overlay.robots.a.group.visible") == page.is_checked("#show-a")

    page.check("#show-colliders")
    assert page.evaluate("overlay.robots.b.links[2].colliders[0].visible")
    before = page.evaluate("stage.orbit.turn")
    page.press("#view", "ArrowLeft")
    assert page.evaluate("stage.orbit.turn") > before


@pytest.mark.slow
def test_the_wheel_scrolls_and_the_view_stays_in_sight(cli, opened):
    cli("check", "arm.xml", "arm_twin.xml", "--html", "page.html")
    page = opened("page.html")
    changes = page.locator("#changes").bounding_box()
    assert changes["y"] < 200 and "q1 = -pan" in page.inner_text("#changes")
    page.click("#changes summary")
    assert "thumb to q5" in page.inner_text("#changes")
    page.set_viewport_size({"width": 420, "height": 720})
    page.hover("#view")
    page.mouse.wheel(0, 700)
    page.wait_for_function("() => window.scrollY > 500")
    assert 0 <= page.locator("#view").bounding_box()["y"] < 20
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


@pytest.mark.slow
def test_a_slider_moves_both_robots_alike(cli, opened):
    cli("check", "arm.xml", "arm_twin.xml", "--html", "page.html")
    page = opened("page.html")

    def outline(hidden):
        page.uncheck(hidden)
        picture = view(page)
        page.check(hidden)
        return np.abs(picture - picture[-60, 5]).max(axis=2)[80:-40] > 0.05

    start = outline("#show-a")
    for slider in page.locator("#sliders input[type=range]").all():
        slider.focus()
        slider.press("PageUp")
    a, b = outline("#show-b"), outline("#show-a")
    assert (a ^ b).sum() < 0.05 * a.sum() < (start ^ b).sum()


@pytest.mark.slow
def test_the_bench_report_shows_what_is_retained_in_a_narrow_window(cli, opened):
    brief = (
        "--conditions",
        "axis,transport-structure",
        "--rewrites",
        1,
        "--episodes",
        1,
        "--jobs",
        1,
    )
    cli("bench", "reach", "--policy", "stiff", "soft", "--out", "out", *brief)
    page = opened("out/report.html")
    page.set_viewport_size({"width": 420, "height": 720})
    cell = page.locator("#conditions tr").last.locator("td").last.bounding_box()
    assert cell["x"] + cell["width"] <= 420
    assert "negative share is worse than doing nothing" in page.inner_text("body")


@pytest.mark.parametrize(
    ("b", "code"), [("arm_twin.xml", 0), ("reacher.xml", 1), ("gripper.urdf", 1)]
)
def test_every_pair_gets_a_page(cli, b, code):
    cli("check", "arm.xml", b, "--html", "page.html", code=code)
    assert ('id="rollout"' in Path("page.html").read_text()) == (code == 0)


def test_control_characters_do_not_reach_the_terminal(cli, edited):
    robot = edited("gripper.urdf", '<joint name="wrist"', '<joint name="&#x9b;2J&#10;EQUIVALENT"')
    assert "\\x9b2J\\nEQUIVALENT" in cli("check", "gripper.urdf", robot).stdout
