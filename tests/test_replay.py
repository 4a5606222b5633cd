"""The page of `certify run`, in a real browser."""

import pytest
import walking
from test_page import browser, opened  # noqa: F401

import certify

MARKUP = "<img src=x onerror=alert(1)>.xml"


@pytest.mark.slow
def test_the_page_replays_a_fall_and_keeps_names_as_text(opened):  # noqa: F811
    robot = walking.dog().rename(MARKUP)
    policy = walking.write_linear("trot.onnx", walking.trot())
    layout = walking.LAYOUT | {"stiffness": 0.5}
    certify.run(robot, policy, layout, starts=2, html="run.html")
    page = opened("run.html")
    caption = page.locator("#replay-lanes figcaption").inner_text()
    assert page.locator("h1").inner_text() == "FALLS"
    assert MARKUP in caption and "collapsed after" in caption and not page.locator("img").count()
    assert page.locator("#replay-plots svg").count() == 3
    standing = page.locator("canvas").screenshot()
    page.locator("#replay-time").press("End")
    assert page.locator("canvas").screenshot() != standing
    page.locator("#replay-start").select_option(index=1)
    assert page.locator("#replay-clock").inner_text() == "0.0 s"
