import pytest
from playwright.sync_api import expect


@pytest.fixture
def admin_page(open_page, live_site):
    page = open_page("/admin/")
    page.fill("[name=login]", "admin")
    page.fill("[name=password]", live_site.admin_password)
    page.press("[name=password]", "Enter")
    page.wait_for_url("**/admin/")
    return page


def test_dashboard_refresh_shows_a_mode_change_made_in_another_tab(admin_page, live_site):
    live_site.execute_sql(
        "INSERT INTO accounts_account (username, password, is_superuser) VALUES ('ui_pinned', '!', false)"
    )
    expect(admin_page.get_by_role("img", name="Push lag over time")).to_be_visible()

    account_page = admin_page.context.new_page()
    account_page.goto("/admin/accounts/account/?q=ui_pinned")
    account_page.get_by_role("link", name="ui_pinned").click()
    account_page.get_by_role("button", name="Pin to pull").click()
    expect(account_page.get_by_text("Pull, pinned")).to_be_visible()
    account_page.close()

    expect(admin_page.get_by_role("link", name="@ui_pinned")).to_be_visible()

    # Django's admin scripts must work under the site's Content Security Policy.
    admin_page.goto("/admin/accounts/account/?q=ui_pinned")
    admin_page.check("#action-toggle")
    expect(admin_page.get_by_text("1 of 1 selected")).to_be_visible()
