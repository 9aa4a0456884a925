from playwright.sync_api import expect

from apps.posts import markup
from apps.posts.content import MAX_POST_LENGTH
from tests.support.factories import PASSWORD
from tests.support.images import create_image_upload


def get_button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def get_link(parent, name):
    return parent.get_by_role("link", name=name, exact=True)


def create_file_payload(name="bay.jpg", content=None):
    return {"name": name, "mimeType": "image/jpeg", "buffer": content or create_image_upload().read()}


def click_menu_item(post, item):
    post.locator(".menu summary").click()
    get_link(post, item).click()


def test_sign_up_follow_and_post_work_without_javascript(open_page):
    page = open_page("/", java_script_enabled=False)
    get_link(page.locator("main"), "Create account").click()
    page.get_by_label("Username").fill("ui_newcomer")
    page.get_by_label("Email").fill("newcomer@example.test")
    for text_input in page.get_by_label("Password").all():
        text_input.fill(PASSWORD)
    get_button(page, "Create account").click()
    expect(page.get_by_text("Your home is waiting")).to_be_visible()

    page.get_by_role("searchbox").fill("ui_neighbour")
    page.keyboard.press("Enter")
    get_button(page, "Follow @ui_neighbour").click()
    get_link(page, "Home").click()
    get_button(page, "Like").click()
    expect(get_button(page, "Like 1")).to_have_attribute("aria-pressed", "true")

    page.get_by_label("What’s new?").fill("Hello, all")
    page.get_by_label("Add photos").set_input_files(create_file_payload())
    get_button(page, "Upload and describe").click()
    page.get_by_label("Photo description").fill("A bay")
    get_button(page, "Post").click()
    expect(page.locator(".post .text")).to_have_text(["Hello, all", "Over the fence"])
    expect(page.get_by_alt_text("A bay")).to_be_visible()

    page.get_by_role("button", name="Sign out").click()
    expect(get_link(page.locator("main"), "Sign in")).to_be_visible()


def test_post_can_be_created_edited_and_deleted(open_page):
    page = open_page("/", "poster")
    page.evaluate("window.samePage = true")
    for text in (
        "看https://example.test/a/rather/long/address。后面的字也算",
        "xhttps://example.test/is/no/link/at/all",
    ):
        page.get_by_label("What’s new?").fill(text)
        expect(page.locator(".counter")).to_have_text(
            str(MAX_POST_LENGTH - len(markup.truncate_urls_for_counting(text)))
        )
    page.get_by_label("What’s new?").fill("At the 👨‍👩‍👧 bay")
    expect(page.locator(".counter")).to_have_text("488")
    page.get_by_label("Add a content warning").check()
    page.keyboard.type("Holiday")
    page.get_by_label("Add photos").set_input_files([create_file_payload(), create_file_payload()])
    page.get_by_label("Photo description").first.fill("Still water")
    page.get_by_label("Remove").last.check()
    get_button(page, "Post").click()

    post = page.locator(".post")
    expect(post).to_have_count(1)
    expect(page.get_by_label("What’s new?")).to_be_empty()
    expect(page.get_by_text("Your home is waiting")).to_be_hidden()
    expect(post.locator(".text")).to_be_hidden()
    post.get_by_text("Holiday").click()
    expect(post.locator(".photos img")).to_have_count(1)
    post.get_by_alt_text("Still water").click()
    expect(page.get_by_role("dialog").locator("img")).to_have_js_property("naturalWidth", 60)
    page.keyboard.press("Escape")
    assert page.evaluate("window.samePage")

    click_menu_item(post, "Edit")
    page.get_by_label("What’s new?").fill("At the lake")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".post-metadata")).to_contain_text("Edited")
    click_menu_item(post, "Delete")
    get_button(page, "Delete").click()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_draft_is_preserved_after_validation_network_and_session_errors(open_page):
    page = open_page("/", "retrier")
    text_input, error_message = page.get_by_label("What’s new?"), page.locator("#error-message")
    text_input.fill("x" * 501)
    get_button(page, "Post").click()
    expect(error_message).to_contain_text("the limit is 500")
    expect(text_input).to_have_value("x" * 501)

    text_input.fill("Keep me")
    page.get_by_label("Add photos").set_input_files(
        [create_file_payload(), create_file_payload("notes.jpg", b"not an image")]
    )
    expect(error_message).to_contain_text("notes.jpg: That file isn’t")
    page.context.set_offline(True)
    get_button(page, "Post").click()
    expect(error_message).to_contain_text("can’t be reached")
    page.context.set_offline(False)

    session = page.context.cookies()
    page.context.clear_cookies(name="sessionid")
    get_button(page, "Post").click()
    expect(error_message).to_contain_text("Sign in from another tab")
    page.context.add_cookies(
        [cookie | {"value": "a" * 32} if cookie["name"] == "csrftoken" else cookie for cookie in session]
    )

    # The server creates the post but the response is lost, so the form is submitted again.
    page.route("/compose", lambda route: (route.fetch(), route.abort()), times=1)
    with page.expect_event("requestfailed"):
        get_button(page, "Post").click()
    get_button(page, "Post").click()
    expect(text_input).to_be_empty()
    page.reload()
    expect(page.locator(".post:has(.photos) .text")).to_have_text(["Keep me"])


def test_keyboard_navigation_infinite_scroll_and_new_post_polling(open_page):
    page = open_page("/", "scroller")
    posts = page.locator(".post")
    expect(posts).to_have_count(20)
    page.keyboard.type("jjl")
    expect(get_button(posts.nth(1), "Like 1")).to_have_attribute("aria-pressed", "true")
    get_button(posts.nth(1), "Repost").press("Enter")
    expect(get_button(posts.nth(1), "Repost 1")).to_be_focused()

    posts.last.scroll_into_view_if_needed()
    page.mouse.wheel(0, 2000)
    expect(page.get_by_text("You’ve reached the end.")).to_be_attached()
    expect(posts.locator(".text")).to_have_text([f"Chapter {number}" for number in range(22, 0, -1)])

    writer = open_page("/compose", "writer")
    writer.keyboard.type("Epilogue")
    get_button(writer, "Post").click()
    writer.wait_for_url("/")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    get_link(page, "1 new post").click()
    expect(posts.first).to_contain_text("Epilogue")

    get_link(posts.first, "Reply").click()
    expect(page.get_by_label("Write a reply")).to_be_focused()
    page.keyboard.type("Bravo")
    get_button(page, "Reply").click()
    expect(posts.locator(".text")).to_have_text(["Epilogue", "@ui_writer Bravo"])


def test_follow_request_flow_on_a_mobile_viewport(open_page):
    phone = {"viewport": {"width": 375, "height": 720}, "is_mobile": True}
    requester = open_page("/@ui_locked", "requester", **phone)
    get_button(requester, "Ask to follow").click()
    expect(get_button(requester, "Cancel request")).to_be_focused()

    owner = open_page("/@ui_locked", "locked", **phone)
    get_link(owner, "See their requests").click()
    get_button(owner, "Accept @ui_requester").click()
    expect(owner.get_by_text("Accepted")).to_be_visible()

    requester.reload()
    expect(requester.locator(".post .text")).to_have_text(["For my followers"])
    get_button(requester, "Notify me of new posts").click()
    expect(requester.locator("#toasts")).to_contain_text("You’ll be notified when @ui_locked posts.")


def test_double_click_does_not_undo_the_first_click(open_page):
    page = open_page("/@ui_neighbour", "clicker")
    like, posted_urls = page.locator("button.i-like"), []
    page.on("request", lambda request: request.method == "POST" and posted_urls.append(request.url))
    like.click()
    expect(like).to_have_attribute("aria-pressed", "true")
    like.dispatch_event("click", {"detail": 2})
    with page.expect_response("**/follow"):
        get_button(page, "Follow").click()
    assert [url.rpartition("/")[2] for url in posted_urls] == ["like", "follow"]


def test_mute_report_and_block_work_from_the_post_menu(open_page):
    page = open_page("/", "muter")
    post = page.locator(".post")
    click_menu_item(post, "Mute")
    page.get_by_label("7 days").check()
    get_button(page, "Mute").click()
    expect(page.get_by_text("Your home is waiting")).to_be_visible()

    page.goto("/settings/muted")
    get_button(page, "Unmute @ui_neighbour").click()
    expect(page.get_by_text("Unmuted")).to_be_visible()
    get_link(page, "Home").click()
    click_menu_item(post, "Report")
    page.get_by_label("Spam").check()
    get_button(page, "Send report").click()
    click_menu_item(post, "Block")
    get_button(page, "Block").click()
    expect(page.get_by_text("You’ve blocked this account")).to_be_visible()
