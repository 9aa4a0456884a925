import json
import logging
import sys

import pytest
import structlog
from django.http import HttpResponse

from feedsite.logs import CorrelationMiddleware


@pytest.fixture
def read_log_lines(capfd, monkeypatch):
    (handler,) = [handler for handler in logging.root.handlers if handler.name == "stderr"]
    monkeypatch.setattr(handler, "stream", sys.__stderr__)
    return lambda: [json.loads(line) for line in capfd.readouterr().err.splitlines()]


def view(request):
    logging.getLogger("some.library").warning("Something %s", "odd")
    return HttpResponse(status=201)


def test_every_log_line_of_a_request_has_its_correlation_id(rf, read_log_lines):
    response = CorrelationMiddleware(view)(rf.post("/reset/secret-key"))

    library, request = read_log_lines()
    assert (library["event"], request["event"], request["status"]) == ("Something odd", "request", 201)
    assert library["correlation_id"] == request["correlation_id"] == response["X-Correlation-ID"]
    assert "secret-key" not in str(request)
    assert "correlation_id" not in structlog.contextvars.get_contextvars()


@pytest.mark.parametrize(
    ("log_mode", "expected_methods"), [("writes", ["POST"]), ("all", ["GET", "POST"]), ("off", [])]
)
def test_log_requests_setting_selects_the_logged_methods(rf, read_log_lines, settings, log_mode, expected_methods):
    settings.LOG_REQUESTS = log_mode

    for request in (rf.get("/"), rf.post("/")):
        CorrelationMiddleware(view)(request)

    assert [line["method"] for line in read_log_lines() if line["event"] == "request"] == expected_methods
