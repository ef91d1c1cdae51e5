from playwright.sync_api import expect


def test_a_click_opens_a_parameter_and_a_button_shows_its_densities(lab):
    lab.open(
        ["import bayestrouble as bt; post = bt.example('healthy'); post.show('mu')", "bt.Sensitivity(post, 'tau')"]
    )
    view = lab.locator(".bt-sensitivity")
    expect(view).to_contain_text("strong prior, weak likelihood")
    view.locator(".dot.element").first.click()
    lab.wait_for("post.focus.labels == ('tau', 'mu')")
    view.get_by_role("button", name="Densities").click()
    expect(view).to_contain_text("stronger (power 1.25)")
