"""Helpers that use the site's pages as a browser without JavaScript does."""

from urllib.parse import urljoin

from bs4 import BeautifulSoup
from django.test import Client

HTMX = {"HX-Request": "true"}


def create_client(account):
    client = Client()
    if account is not None:
        client.force_login(account)
    return client


def parse_html(response):
    return BeautifulSoup(response.content, "html.parser")


def get_page_text(response):
    return " ".join(parse_html(response).get_text(" ").split())


def get_post_texts(response):
    """Returns the text of each post on the page, in order."""
    return [text.get_text() for text in parse_html(response).select(".post .text")]


def get_account_names(response):
    return [name.get_text() for name in parse_html(response).select("main .account .names > span")]


def get_error_message(response):
    return parse_html(response).select_one("#error-message").get_text()


def click_button(client, path, label, within=""):
    """Loads `path`, submits the button with `label` inside the selector `within`, and follows redirects."""
    buttons = parse_html(client.get(path)).select(f"main {within} button[formaction]")
    [button] = [candidate for candidate in buttons if candidate.get_text().strip().startswith(label)]
    return client.post(button["formaction"], headers={"Referer": path}, follow=True)


def get_form_fields(response, selector=".composer"):
    """Returns the fields that the form matching `selector` would submit."""
    fields = {}
    for control in parse_html(response).select(
        f"{selector} [name]:not(button, [type=file], [type=checkbox]:not(:checked))"
    ):
        if control.name == "select":
            value = (control.select_one(":checked") or control.option)["value"]
        else:
            value = control.get_text().removeprefix("\n") if control.name == "textarea" else control.get("value", "on")
        fields.setdefault(control["name"], []).append(value)
    return fields


def read_all_pages(client, path, get_items=get_post_texts):
    """Follows next-page links from `path`, and concatenates `get_items(response)` for every page."""
    items = []
    while path:
        response = client.get(path)
        assert response.status_code == 200
        items += get_items(response)
        link = parse_html(response).select_one(".list > .next-page")
        path = link and urljoin(path, link["href"])
    return items
