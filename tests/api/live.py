"""Creates accounts and tokens on the live site, and drives its consent page."""

import re
import secrets
from urllib.parse import urlsplit

import requests
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from tests.support.factories import PASSWORD


def create_accounts(site, *prefixes):
    """Returns a unique username for each of `prefixes`."""
    usernames = [f"{prefix}_{secrets.token_hex(3)}" for prefix in prefixes]
    password = PBKDF2PasswordHasher().encode(PASSWORD, "salt", iterations=1)
    statement = "INSERT INTO accounts_account (username, password, is_superuser) SELECT unnest(%s::text[]), %s, false"
    site.execute_sql(statement, [usernames, password])
    return usernames


def issue_tokens(site, *usernames):
    return site.run_command("token", *usernames).stdout.split()


def authorize_app(authorization_url, username):
    """Opens `authorization_url`, signs in, submits Allow, and returns the out-of-band code."""
    with requests.Session() as browser:

        def submit_form(page, **fields):
            csrf_token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
            return browser.post(page.url, {"csrfmiddlewaretoken": csrf_token, **fields})

        consent_page = submit_form(browser.get(authorization_url), login=username, password=PASSWORD)
        assert urlsplit(consent_page.url).path.startswith("/oauth/authorize")
        return re.search(r'"secret">(\w+)<', submit_form(consent_page, allow="").text)[1]
