"""Creates a data directory and a backup with a released version, and records what that version served."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.upgrade.client import OAUTH_REDIRECT_URI, Client
from tests.upgrade.releases import Release, ReleasedSite

# As the account "reader", whose responses no pending job changes.
API_PATHS = [
    "/api/v1/accounts/verify_credentials",
    "/api/v1/timelines/home",
    "/api/v1/timelines/tag/upgrade",
    "/api/v1/notifications",
    "/api/v1/favourites",
    "/api/v1/blocks",
    "/api/v1/mutes",
    "/api/v2/search?q=привет",
]
STAFF_USERNAMES = ["moderator", "operator"]


@dataclass
class Snapshot:
    release: Release
    data_directory: Path
    backup_file: Path
    site_url: str
    manifest: dict  # The output of the release's seed script.
    cookies: dict  # By username.
    admin_links: dict  # By username.
    api_responses: dict  # By path.
    images: dict  # Content by URL.
    oauth_app: dict
    oauth_token: str
    metrics: dict

    def copy_data_directory(self, destination):
        shutil.copytree(self.data_directory, destination, ignore=shutil.ignore_patterns("*.sock"))


def create_snapshot(release, directory):
    data_directory, backup_file = directory / "data", directory / "backup.zip"
    site = ReleasedSite(release, data_directory)
    with site.serve_without_workers():
        seed_command = f"import runpy; runpy.run_path({str(release.seed_script)!r})"
        manifest = json.loads(site.run_command("shell", "--verbosity=0", "--command", seed_command))

        browsers = {username: Client(site.url) for username in ["reader", *STAFF_USERNAMES]}
        for username, browser in browsers.items():
            browser.log_in(username, manifest["password"])
        anonymous = Client(site.url)
        anonymous.submit_form("/accounts/password/reset/", {"email": "forgetful@example.com"})
        app = anonymous.post("/api/v1/apps", {"client_name": "Old app", "redirect_uris": OAUTH_REDIRECT_URI}).json()
        reader = Client(site.url, token=manifest["tokens"]["reader"])
        api_responses = {path: reader.get(path).json() for path in API_PATHS}
        image_urls = set(re.findall(r'"([^"]+/(?:photos|avatars)/[^"]+)"', json.dumps(api_responses)))

        snapshot = Snapshot(
            release=release,
            data_directory=data_directory,
            backup_file=backup_file,
            site_url=site.url,
            manifest=manifest,
            cookies={username: browser.cookies for username, browser in browsers.items()},
            admin_links={username: browsers[username].get_admin_links() for username in STAFF_USERNAMES},
            api_responses=api_responses,
            images={url: anonymous.get(url).content for url in image_urls},
            oauth_app=app,
            oauth_token=anonymous.exchange_code(app, browsers["reader"].authorize_app(app)),
            metrics=Client(site.url, token=manifest["tokens"]["admin"]).get_metrics(),
        )
        site.run_command("backup", backup_file)
    return snapshot
