"""The page at `/`, in headless Chromium."""

import pytest
from playwright.sync_api import expect

import offenseval

RUDE = "👋👋 you absolute m0r0n"
MARKUP = (
    "</p></textarea><script>window.ran=1</script><img src=x onerror='window.ran=1'> &amp; idiot"
)

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser, server):
    page = browser.new_page()
    page.requests, page.errors = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("console", lambda message: page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(error))
    page.goto(server.url)
    expect(page.get_by_role("slider")).to_be_visible()
    yield page
    page.close()


def test_typing_shows_the_label_bars_words_and_mask_with_nothing_from_elsewhere(page, server):
    page.get_by_label("Post").press_sequentially(RUDE)
    expect(page.locator("#words")).to_have_text(RUDE)
    [row] = offenseval.analyze([RUDE])
    assert page.locator("#label").text_content() == "OFF"
    assert page.locator("#masked").text_content() == offenseval.mask([RUDE])[0]
    assert "m0r0n" in page.locator("mark.towards").all_text_contents()
    assert "moron" in page.locator("#shares li").first.text_content()
    names = ["probability", *server.call("/v1/model").json["attributes"]]
    assert page.locator(".bar .number").all_text_contents() == [f"{row[n]:.2f}" for n in names]
    assert all(url.startswith(f"{server.url}/") for url in page.requests)
    assert page.errors == []

    page.get_by_label("Post").fill("")
    expect(page.locator("#label")).to_have_text("–")


def test_the_keyboard_alone_picks_a_post_and_moves_the_threshold(page):
    posts = ["this is nonsense", "that is a silly idea", "what rubbish", "shut up", "oh hell"]
    post = next(p for p in posts if 0.02 < offenseval.classify([p])[0].probability < 0.98)
    page.keyboard.type(post)
    expect(page.locator("#words")).to_have_text(post)
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(page.get_by_role("slider", name="Threshold")).to_be_focused()
    for key, value, label in (("Home", "0.01", "OFF"), ("End", "0.99", "NOT")):
        page.keyboard.press(key)
        expect(page.locator("#threshold-value")).to_have_text(value)
        expect(page.locator("#label")).to_have_text(label)
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#words")).to_contain_text("a hell of a shot")


def test_a_post_stays_text(page):
    page.get_by_label("Post").fill(MARKUP)
    expect(page.locator("#words")).to_have_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.ran") is None
    assert page.errors == []


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_label("Post").fill(text := f"{RUDE} {'w' * 300}")
    expect(page.locator("#words")).to_have_text(text)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_post_past_the_limit_gets_a_message_and_no_stale_label(page):
    page.get_by_label("Post").fill(RUDE)
    expect(page.locator("#label")).to_have_text("OFF")
    page.get_by_label("Post").fill("a " * 20_001)
    expect(page.get_by_role("alert")).to_contain_text("too long")
    expect(page.locator("#label")).to_have_text("–")


def test_it_asks_for_the_key_and_explains_a_chosen_attribute(page, own_server):
    page.goto(own_server.url)
    page.get_by_label("needs its key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the key.")
    page.get_by_label("needs its key").fill(own_server.key)
    page.keyboard.press("Enter")
    expect(page.locator("#threshold-value")).to_have_text("0.80")
    page.get_by_label("Post").fill(RUDE)
    expect(page.locator("#words")).to_have_text(RUDE)
    main_shares = page.locator("#shares").text_content()
    page.get_by_role("radio", name="obscene").check()
    expect(page.locator("#shares")).not_to_have_text(main_shares)
    assert not any("s3cret" in url for url in page.requests)
