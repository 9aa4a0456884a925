"""The schema is valid, and the live server's responses conform to it for any request."""

import json
import os
import re
from pathlib import Path

import hypothesis
import pytest
import requests
import schemathesis
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from apps.api import schema
from apps.api.oauth.registration import OUT_OF_BAND_URI
from tests.api.live import create_accounts, issue_tokens
from tests.support.images import create_image_upload
from tests.support.polling import wait_until

EXAMPLE_COUNT = int(os.environ.get("FUZZ_EXAMPLES", 3))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_schema_is_valid_and_complete():
    document = schema.generate_schema()
    validate_schema(document)
    assert not GENERATOR_STATS, "drf-spectacular emitted warnings."
    assert all(operation["summary"] for path in document["paths"].values() for operation in path.values())


def test_published_names_are_unchanged():
    """Generated clients depend on these names. Append to the file when a release publishes new ones."""
    published = json.loads(Path(__file__).with_name("published_names.json").read_text())
    document = schema.generate_schema()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    tags_by_operation_id = {operation["operationId"]: operation["tags"][0] for operation in operations}
    assert published["tags_by_operation_id"].items() <= tags_by_operation_id.items()
    assert set(published["components"]) <= set(document["components"]["schemas"])


def test_reference_page_loads_only_local_resources(client, db):
    page = client.get("/api/docs")
    assert "default-src 'self'" in page["Content-Security-Policy"]
    urls = re.findall(r'(?:src|href|data-[\w-]+)="([^"]+)"', page.text)
    assert {client.get(url).status_code for url in urls} == {200}
    assert all(re.match(r"/\w", url) for url in urls)


class SeedData:
    """Two accounts with one object of each kind, so that requests return more than 404s and empty lists."""

    def __init__(self, site):
        self.site = site
        self.usernames = create_accounts(site, "fuzz", "other")
        self.headers, self.other_headers = (
            {"Authorization": f"Bearer {token}"} for token in issue_tokens(site, *self.usernames)
        )
        self.account_id, self.other_id = (
            self.request_json("GET", f"accounts/lookup?acct={name}")["id"] for name in self.usernames
        )
        self.app = self.request_json("POST", "apps", client_name="Fuzz", redirect_uris=OUT_OF_BAND_URI)
        self.request_json("POST", f"accounts/{self.other_id}/follow")
        self.request_json("POST", f"accounts/{self.account_id}/follow", self.other_headers)
        self.create_objects()

    def request_json(self, method, path, headers=None, files=None, **fields):
        url = f"{self.site.url}/api/v1/{path}"
        response = requests.request(method, url, data=fields, files=files, headers=headers or self.headers)
        assert response.status_code == (201 if path == "statuses" else 200), response.text
        return response.json()

    def create_objects(self):
        self.request_json("POST", f"accounts/{self.other_id}/unblock")
        self.request_json("POST", f"accounts/{self.other_id}/unmute")
        self.photo_id = self.request_json("POST", "media", files={"file": create_image_upload()})["id"]
        self.post_id = self.request_json(
            "POST", "statuses", status=f"#fuzz @{self.usernames[1]}", media_ids=self.photo_id
        )["id"]
        self.request_json(
            "POST", "statuses", self.other_headers, status=f"@{self.usernames[0]} yes", in_reply_to_id=self.post_id
        )
        for reaction in ("favourite", "reblog"):
            self.request_json("POST", f"statuses/{self.post_id}/{reaction}", self.other_headers)
        self.notification_id = wait_until(lambda: self.request_json("GET", "notifications"))[0]["id"]

    def get_param_values(self):
        return {
            "account_id": self.other_id,
            "post_id": self.post_id,
            "photo_id": self.photo_id,
            "notification_id": self.notification_id,
            "id": [self.other_id, self.post_id],
            "acct": self.usernames[1],
            "name": "fuzz",
            "q": "fuzz",
            "status": "Fuzz",
            "client_name": "Fuzz",
            "redirect_uris": [OUT_OF_BAND_URI],
            "client_id": self.app["client_id"],
            "client_secret": self.app["client_secret"],
            "grant_type": "client_credentials",
            "token": "gone",
        }

    def build_typical_case(self, operation):
        """Returns a test case with valid parameters that refer to existing objects."""
        values = self.get_param_values()
        path = {parameter.name: values[parameter.name] for parameter in operation.path_parameters}
        if operation.method == "get":
            query = {
                parameter.name: values[parameter.name] for parameter in operation.query if parameter.name in values
            }
            return operation.Case(path_parameters=path, query=query)
        if operation.path.endswith("/media"):
            return operation.Case(body={"file": create_image_upload().read()}, media_type="multipart/form-data")
        return operation.Case(path_parameters=path, body=values, media_type="application/json")


@pytest.fixture(scope="module")
def seed_data(live_site):
    return SeedData(live_site)


@pytest.fixture(scope="module")
def operations(live_site):
    """GET operations come first, before the others delete any data."""
    served_schema = schemathesis.openapi.from_url(f"{live_site.url}/api/openapi.json")
    return sorted(
        (result.ok() for result in served_schema.get_all_operations()), key=lambda operation: operation.method != "get"
    )


def is_destructive(operation):
    return operation.method == "delete" or operation.path.endswith(("/block", "/mute", "/clear", "/dismiss"))


def test_typical_responses_conform_to_the_schema(seed_data, operations):
    statuses, expected_statuses = {}, {}
    for operation in operations:
        response = seed_data.build_typical_case(operation).call_and_validate(headers=seed_data.headers, checks=CHECKS)
        statuses[operation.label], expected_statuses[operation.label] = response.status_code, 200
        if is_destructive(operation):
            seed_data.create_objects()
    # A token from the `token` command belongs to no app.
    assert statuses == expected_statuses | {"POST /api/v1/statuses": 201, "GET /api/v1/apps/verify_credentials": 404}


def test_fuzzed_requests_get_documented_responses(seed_data, operations):
    for operation in operations:
        fuzz_operation(seed_data, operation)
        if is_destructive(operation):
            seed_data.create_objects()


def fuzz_operation(seed_data, operation):
    @hypothesis.seed(6)
    @hypothesis.settings(
        max_examples=EXAMPLE_COUNT,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        strategies.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode), strategies.booleans()
    )
    def send_case(case, use_existing_ids):
        if use_existing_ids:
            case.path_parameters = seed_data.build_typical_case(operation).path_parameters
        case.call_and_validate(headers=seed_data.headers, checks=CHECKS)

    send_case()
