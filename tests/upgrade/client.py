"""An HTTP client that works with every release, because it relies only on documented URLs and on links."""

from urllib.parse import urljoin, urlsplit

import requests
from bs4 import BeautifulSoup
from prometheus_client.parser import text_string_to_metric_families

OAUTH_REDIRECT_URI = "myapp://callback"


class Client:
    def __init__(self, site_url, *, token=None, cookies=None):
        self.site_url = site_url
        self.session = requests.Session()
        if token:
            self.session.headers["Authorization"] = f"Bearer {token}"
        for name, value in (cookies or {}).items():
            self.session.cookies.set(name, value, domain=urlsplit(site_url).hostname)

    def send_request(self, method, url, *, expected_status=200, **options):
        """`url` may be a link from a site on another port, and is sent to this site."""
        local_url = urljoin(self.site_url, urlsplit(url)._replace(scheme="", netloc="").geturl())
        response = self.session.request(method, local_url, timeout=60, **options)
        assert response.status_code == expected_status, f"{method} {url}: {response.status_code} {response.text[:500]}"
        return response

    def get(self, url, **options):
        return self.send_request("GET", url, **options)

    def post(self, url, data=None, **options):
        return self.send_request("POST", url, data=data, **options)

    def get_page(self, url):
        return BeautifulSoup(self.get(url, allow_redirects=False).text, "html.parser")

    def submit_form(self, url, fields, *, action=None, **options):
        """Open `url` for its CSRF token, then post `fields` to `action`, or to the page itself."""
        page_url = self.get(url).url
        return self.post(action or page_url, fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]}, **options)

    @property
    def cookies(self):
        return self.session.cookies.get_dict()

    def log_in(self, username, password):
        return self.submit_form("/accounts/login/", {"login": username, "password": password})

    def is_logged_in(self):
        return urlsplit(self.get("/settings/profile").url).path == "/settings/profile"

    def get_admin_links(self):
        """The URL of each model's list that the account may open, by its label."""
        links = self.get_page("/admin/accounts/account/").select("#nav-sidebar th a")
        return {link.text.strip(): link["href"] for link in links}

    def get_metrics(self):
        families = text_string_to_metric_families(self.get("/metrics").text)
        return {(sample.name, *sample.labels.values()): sample.value for each in families for sample in each.samples}

    def authorize_app(self, app):
        """Return an OAuth authorization code."""
        query = f"response_type=code&client_id={app['client_id']}&redirect_uri={OAUTH_REDIRECT_URI}"
        url = f"/oauth/authorize?{query}"
        response = self.submit_form(url, {"allow": "1"}, allow_redirects=False, expected_status=302)
        return response.headers["Location"].partition("code=")[2]

    def exchange_code(self, app, code):
        """Return an access token."""
        credentials = {name: app[name] for name in ("client_id", "client_secret")}
        grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": OAUTH_REDIRECT_URI}
        return self.post("/oauth/token", credentials | grant).json()["access_token"]
