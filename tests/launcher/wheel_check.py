"""Installs the project outside the checkout. It needs PyPI, so it runs only when named to `bin/test`."""

import re
import subprocess
import venv

import pytest
import requests
from django.conf import settings

from tests.support.live_site import LiveSite
from tests.support.polling import wait_until

PAGES = ["/", "/explore", "/@nova_reyes", "/notifications", "/settings/apps", "/admin/", "/admin/accounts/account/"]


def build_locked_wheel(pip, output_directory):
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", output_directory, settings.BASE_DIR], check=True)
    return ["--constraint", settings.BASE_DIR / "requirements/base.txt", *output_directory.glob("*.whl")]


def get_git_requirement(pip, output_directory):
    return [f"git+{settings.BASE_DIR.as_uri()}"]


@pytest.mark.parametrize("get_install_arguments", [build_locked_wheel, get_git_requirement])
def test_installed_package_runs_the_demo_outside_the_checkout(get_install_arguments, tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    pip = [tmp_path / "venv/bin/pip", "--quiet"]
    subprocess.run([*pip, "install", *get_install_arguments(pip, tmp_path)], check=True)

    site = LiveSite(tmp_path / "data")
    site.command = [str(tmp_path / "venv/bin/feedsite"), "up", "--demo", f"--port={site.port}"]
    site.environment["PYTHONPATH"] = ""
    site.working_directory = tmp_path
    try:
        with site:
            browser = requests.Session()
            form = browser.get(f"{site.url}/accounts/login/")
            login = {"login": "admin", "password": site.admin_password}
            browser.post(form.url, {**login, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            pages = {path: browser.get(site.url + path, allow_redirects=False) for path in PAGES}
            assert [path for path, page in pages.items() if page.status_code != 200] == []
            assets = {
                asset for page in pages.values() for asset in re.findall(r'"(/(?:static|media)/[^"]+)"', page.text)
            }
            assert assets
            assert {requests.get(site.url + asset).status_code for asset in assets} == {200}
            assert (
                site.execute_sql("SELECT count(*) FROM accounts_follow GROUP BY followee_id ORDER BY 1 DESC")[0][0]
                > 100_000
            )
            wait_until(lambda: site.execute_sql("SELECT 1 FROM outbox_total WHERE name = 'feed_inserts' AND value > 0"))
    finally:
        site.data_directory.remove()
