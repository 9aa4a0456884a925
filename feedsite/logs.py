"""Logs one JSON object per line to standard error, each with the correlation id of the request that caused it."""

import logging
import os
import time
from collections.abc import Callable
from typing import Any

import structlog
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

logger = structlog.get_logger("feedsite.request")


class _StderrLogger:
    """structlog's logger. It bypasses the logging module, which costs more per line than a small fan-out."""

    def __init__(self, name: str = "feedsite") -> None:
        self.name = name

    def write(self, line: str) -> None:
        os.write(2, f"{line}\n".encode())

    debug = info = warning = error = critical = write


def configure_logging(level: str) -> dict[str, Any]:
    """Configure structlog, and return a LOGGING setting that gives libraries' messages the same format."""
    shared_processors: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared_processors, structlog.processors.JSONRenderer()],
        logger_factory=_StderrLogger,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        cache_logger_on_first_use=True,
    )
    logging.captureWarnings(True)
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "structured": {
                "()": structlog.stdlib.ProcessorFormatter,
                "processor": structlog.processors.JSONRenderer(),
                "foreign_pre_chain": shared_processors,
            }
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "structured"}},
        "root": {"handlers": ["stderr"], "level": level.upper()},
        "loggers": {
            # Below these levels these write a line or two for every task, request or 404.
            "celery": {"level": "WARNING"},
            "tornado.access": {"level": "ERROR"},
            "django.request": {"level": "ERROR"},
        },
    }


class CorrelationMiddleware:
    """Assigns each request a correlation id, which the outbox propagates to the workers."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        start_time = time.perf_counter()
        correlation_id = os.urandom(8).hex()
        tokens = structlog.contextvars.bind_contextvars(correlation_id=correlation_id)
        try:
            response = self.get_response(request)
            response["X-Correlation-ID"] = correlation_id
            log_mode = settings.LOG_REQUESTS
            if log_mode == "all" or (log_mode == "writes" and request.method not in ("GET", "HEAD", "OPTIONS")):
                logger.info(
                    "request",
                    method=request.method,
                    # Log the URL pattern, because some paths contain a secret, such as a password reset key.
                    route=request.resolver_match.route if request.resolver_match else None,
                    status=response.status_code,
                    ms=round((time.perf_counter() - start_time) * 1000, 1),
                    client=request.META.get("REMOTE_ADDR"),
                )
            return response
        finally:
            structlog.contextvars.reset_contextvars(**tokens)
