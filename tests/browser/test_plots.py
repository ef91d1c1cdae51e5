import base64
import re
import struct
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

ODD = "<img src=x onerror=alert(1)>"
SETUP = f"""
import bayestrouble as bt, numpy as np
from bayestrouble.selection import Window
noise = np.random.default_rng(0).normal(size=(3, 4, 400))
post = bt.load({{"a": noise[0], "b": noise[1], {ODD!r}: noise[2] + np.arange(4)[:, None]}})
"""
DARKNESS = """async (data) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))]));
    const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
    pen.drawImage(image, 0, 0);
    const shares = (height) => {
        const pixels = new Uint32Array(pen.getImageData(0, 0, image.width, height).data.buffer);
        return [0xffffffff, 0xff111111].map((ink) => pixels.filter((pixel) => pixel === ink).length / pixels.length);
    };
    return { white: shares(image.height)[0], legendInk: shares(80)[1] };
}"""


@pytest.fixture(scope="module", autouse=True)
def notebook(session_lab):
    session_lab.open([SETUP])


def saved(lab, output, format):
    output.scroll_into_view_if_needed()
    with lab.page.expect_download() as download:
        output.get_by_role("button", name=f"Save as {format}").click()
    return download.value.path().read_bytes()


def drawn(output, text):
    expect(output.locator("svg text", has_text=text).first).to_be_visible()
    expect(output.locator("path.line[d]").first).to_be_attached()


def test_a_dark_page_saves_figures_on_white_with_their_legend_and_notes(lab):
    output = lab.add(f"post.window = Window(off=frozenset([1])); bt.Ranks(post, ['a', {ODD!r}])")
    lab.set_theme("dark")
    try:
        drawn(output, "onerror")
        title = output.locator(".mainheading").first
        on_page = title.evaluate("text => getComputedStyle(text).fill")
        png, svg = saved(lab, output, "PNG"), ElementTree.fromstring(saved(lab, output, "SVG"))
        assert title.evaluate("text => getComputedStyle(text).fill") == on_page
    finally:
        lab.set_theme("light")
        lab.execute("post.window = Window()")

    assert on_page.startswith("rgba(255, 255, 255")
    assert output.locator("img").count() == 0
    assert struct.unpack(">I", png[16:20])[0] >= 2400
    shares = lab.page.evaluate(DARKNESS, base64.b64encode(png).decode())
    assert shares["white"] > 0.5
    assert shares["legendInk"] > 0.001
    texts = {text.text: text.get("fill") for text in svg.findall(".//{*}text")}
    assert {"95% band", "chain 1", "chain 4", "fractional rank", ODD} <= set(texts)
    assert texts["a"] == "rgb(17, 17, 17)"
    assert any("leaves out chain 2" in text for text in texts)
    assert "rgb(47, 111, 208)" in {path.get("stroke") for path in svg.findall(".//{*}path")}


def test_a_point_shows_its_name_as_text_and_a_click_opens_it_in_another_view(lab):
    follower = lab.add("post.show('a'); bt.Efficiency(post)")
    expect(follower.locator(".mainheading")).to_have_text(["a"])
    output = lab.add("bt.Convergence(post)")
    drawn(output, "R-hat")
    point = output.locator(".dot.element").last
    point.hover()
    expect(lab.locator(".bqplot_mark_tooltip .datavalue:visible")).to_contain_text(f"{ODD}: R-hat")
    point.click()
    follower.scroll_into_view_if_needed()
    expect(follower.locator(".mainheading").first).to_contain_text("onerror")


def test_a_plot_that_was_updated_in_place_is_the_same_as_a_new_one(lab):
    def picture(output):
        svg = ElementTree.fromstring(re.sub(rb"clip_path_[\w-]+", b"", saved(lab, output, "SVG")))
        return sorted(
            str((parent.get("transform"), part.attrib, part.text)) for parent in svg.iter() for part in parent
        )

    fresh = lab.add("bt.Densities(post, ['a', 'b'], kind='violins')")
    drawn(fresh, "value")
    reused = lab.add("bt.Densities(post, ['a', 'b'])")
    for button, said in (("Contours", "outlines"), ("Overlay", "shading"), ("Violins", "Dots")):
        reused.get_by_role("button", name=button).click()
        expect(reused.locator(".bt-caption")).to_contain_text(said)
    for _ in range(12):  # bqplot lays a figure out some time after its size changes.
        if picture(reused) == picture(fresh):
            break
        lab.page.wait_for_timeout(250)
    assert picture(reused) == picture(fresh)


def test_panels_wrap_to_the_width_of_the_page(lab):
    output = lab.add("bt.Efficiency(post, '*', kind='local')")
    drawn(output, "local ESS")
    width = lab.page.viewport_size["width"]

    def rows():
        assert output.evaluate("output => output.scrollWidth <= output.clientWidth")
        return len({panel.bounding_box()["y"] for panel in output.locator(".bqplot").all()})

    assert rows() == 1
    try:
        lab.set_width(520)
        lab.page.wait_for_function("output => output.clientWidth < 520", arg=output.element_handle())
        assert rows() == 3
    finally:
        lab.set_width(width)
