"""Credentials, page parsing and load generation. These work on any release, because they use no application code."""

import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import requests

from benchmarks.results import check_result
from tests.support.live_site import LiveSite

CONNECTION_COUNT = 8
# Many short samples, because the speed of a shared machine drifts within seconds.
SAMPLE_SECONDS, SAMPLES_PER_ROUND = 2, 3
HOME_PATHS = {"HTML": "/", "JSON": "/api/v1/timelines/home"}
CSRF_SECRET = "a" * 32

_PRINT_SESSION_KEYS = """
from django.test import Client
for username in {usernames!r}:
    (client := Client()).force_login(Account.objects.get(username=username))
    print(client.cookies["sessionid"].value)
"""


class Credentials(NamedTuple):
    header: str
    values: list[str]  # One for each account.


def create_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    return session


def get_usernames(account_ids: Iterable[int]) -> list[str]:
    """Valid only for generated accounts."""
    return [f"u{account_id}" for account_id in account_ids]


def create_authorization_headers(site: LiveSite, usernames: list[str]) -> list[str]:
    return [f"Bearer {token}" for token in site.run_command("token", *usernames).stdout.split()]


def create_cookie_headers(site: LiveSite, usernames: list[str]) -> list[str]:
    session_keys = site.run_python(_PRINT_SESSION_KEYS.format(usernames=usernames)).split()
    return [f"sessionid={key}; csrftoken={CSRF_SECRET}; zone=Europe/Paris" for key in session_keys]


def create_credentials(site: LiveSite, account_ids: range) -> dict[str, Credentials]:
    """Has the keys of HOME_PATHS."""
    usernames = get_usernames(account_ids)
    return {
        "HTML": Credentials("Cookie", create_cookie_headers(site, usernames)),
        "JSON": Credentials("Authorization", create_authorization_headers(site, usernames)),
    }


def parse_articles(html: str) -> list[tuple[str, str]]:
    """The id and the inner HTML of each feed item."""
    return re.findall(r'<article [^>]*id="p(\d+)"[^>]*>(.*?)</article>', html, re.S)


def measure_request_rate(url: str, credentials: Credentials) -> float:
    with tempfile.NamedTemporaryFile("w") as values_file:
        print(*credentials.values, sep="\n", file=values_file, flush=True)
        script = Path(__file__).with_name("rotate_header.lua")
        options = f"--threads 1 --connections {CONNECTION_COUNT} --duration {SAMPLE_SECONDS} --timeout 30".split()
        command = ["wrk", *options, "--script", str(script), url, "--", credentials.header, values_file.name]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    check_result("Non-2xx" not in output and "Socket errors" not in output, output)
    return float(re.findall(r"Requests/sec: *([\d.]+)", output)[0])
