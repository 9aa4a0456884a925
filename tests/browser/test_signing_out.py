from playwright.sync_api import expect


def navigate_back(page, expected_url):
    # page.go_back() waits for a load event, which a page restored from the back/forward cache does not fire.
    page.evaluate("history.back()")
    expect(page).to_have_url(expected_url)


def test_back_after_sign_out_shows_no_private_posts_without_javascript(open_page):
    page = open_page("/@ui_leaver", "leaver", java_script_enabled=False)
    expect(page.get_by_text("A note to myself")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url("/")

    navigate_back(page, "/@ui_leaver")
    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_page_restored_from_bfcache_reloads_after_the_session_ends(open_page):
    page = open_page("/@ui_locked", "locked")
    expect(page.get_by_text("For my followers")).to_be_visible()
    page.context.clear_cookies()
    page.goto("/explore")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()

    navigate_back(page, "/@ui_locked")
    expect(page.get_by_text("No public posts")).to_be_visible()
