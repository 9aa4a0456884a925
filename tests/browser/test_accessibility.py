import pytest
from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"}
PHONE = {"viewport": {"width": 340, "height": 720}, "color_scheme": "dark", "is_mobile": True}
ANONYMOUS_PATHS = ["/", "/accounts/login/", "/accounts/signup/", "/nowhere"]
SIGNED_IN_PATHS = [
    *("/", "/compose", "{post}", "/@ui_locked", "/@ui_viewer/followers", "/@ui_writer/report", "/explore/tags"),
    *("/search?q=sample", "/settings/profile", "/settings/muted", "/accounts/2fa/"),
    *("/notifications", "/settings/notifications", "/settings/apps", "/settings/data"),
]


def find_violations(page, path):
    page.goto(path, wait_until="networkidle" if path == "/" else "load")
    violations = [
        f"{path}: {rule['id']} at {node['target']}"
        for rule in Axe().run(page).response["violations"]
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]
    if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
        violations.append(f"{path}: overflows horizontally")
    return violations


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop, light", "phone, dark"])
def test_pages_have_no_serious_axe_violations_or_horizontal_overflow(open_page, device):
    anonymous_page, signed_in_page = open_page("/@ui_viewer", **device), open_page("/@ui_viewer", "viewer", **device)
    post = signed_in_page.locator(".permalink").first.get_attribute("href")
    violations = [violation for path in ANONYMOUS_PATHS for violation in find_violations(anonymous_page, path)]
    violations += [
        violation for path in SIGNED_IN_PATHS for violation in find_violations(signed_in_page, path.format(post=post))
    ]
    assert violations == []
