import pytest
from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig, ValidationError
from django.db import OperationalError

from apps.core.errors import map_exception
from apps.web import errors
from tests.support.pages import get_error_message, parse_html


@pytest.mark.parametrize(
    ("exception", "expected_status", "expected_title"),
    [
        (ValidationError("Too long."), 400, "That didn’t work"),
        (RequestDataTooBig(), 400, "That didn’t work"),
        (ObjectDoesNotExist(), 404, "Nothing here"),
        (OperationalError(), 503, "Back in a moment"),
    ],
)
def test_mapped_exception_renders_a_page(rf, exception, expected_status, expected_title):
    response = errors.ErrorMiddleware(pytest.fail).process_exception(rf.get("/"), exception)
    assert (response.status_code, parse_html(response).h1.get_text()) == (expected_status, expected_title)
    assert get_error_message(response) == map_exception(exception).message


def test_unmapped_exception_is_left_to_django(rf):
    assert errors.ErrorMiddleware(pytest.fail).process_exception(rf.get("/"), KeyError()) is None


@pytest.mark.parametrize(
    ("exception", "expected_status"), [(OperationalError(), 503), (ObjectDoesNotExist(), 500), (KeyError(), 500)]
)
def test_exception_in_middleware_returns_json_under_the_api(rf, exception, expected_status):
    try:
        raise exception
    except type(exception):
        response = errors.handle_server_error(rf.get("/api/v1/instance"))
    assert (response.status_code, response["Content-Type"]) == (expected_status, "application/json")
