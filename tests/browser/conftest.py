import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


# Package scope, because Django raises SynchronousOnlyOperation for any query while Playwright's event loop is running.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
        executable = next(installed, playwright.chromium.executable_path)
        if not Path(executable).exists():
            fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
            fail_or_skip("Chromium was not found. Install it, or run `playwright install chromium`.")
        # By default Playwright disables the back/forward cache, which real browsers use.
        yield playwright.chromium.launch(
            executable_path=executable, ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture(scope="package")
def session_keys(browser, live_site):
    """Maps the name of each account that seed_accounts.py creates to its session key."""
    script = (Path(__file__).parent / "seed_accounts.py").read_text()
    return dict(line.split() for line in live_site.run_python(script).splitlines())


@pytest.fixture
def open_page(browser, session_keys, live_site):
    """Opens a page in a new browser context. A script error, CSP violation or external request fails the test."""
    contexts, errors = [], []

    def open_page_in_new_context(path, account_name=None, **options):
        context = browser.new_context(base_url=live_site.url, **options)
        contexts.append(context)
        if account_name:
            context.add_cookies([{"name": "sessionid", "value": session_keys[account_name], "url": live_site.url}])
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("request", lambda request: request.url.startswith(live_site.url) or errors.append(request.url))
        page.goto(path)
        return page

    yield open_page_in_new_context
    for context in contexts:
        context.close()
    assert errors == []
