"""Maps the exceptions that actions and queries raise to HTTP errors. The site and the API only render the result."""

from http import HTTPStatus
from typing import NamedTuple

import structlog
from django import db
from django.core import exceptions
from django.http import Http404

from apps.core.rate_limits import RateLimitExceeded

DATABASE_RETRY_SECONDS = 5

log = structlog.get_logger(__name__)


class HttpError(NamedTuple):
    status: HTTPStatus
    message: str
    retry_after_seconds: int = 0

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.retry_after_seconds)} if self.retry_after_seconds else {}


# The same for hidden and missing objects.
NOT_FOUND = HttpError(HTTPStatus.NOT_FOUND, "This doesn’t exist, was deleted, or isn’t shared with you.")


def map_exception(error: BaseException | None) -> HttpError | None:
    """Returns None for an unexpected exception, which must be logged and answered with a 500."""
    match error:
        case exceptions.ObjectDoesNotExist() | Http404():
            return NOT_FOUND
        case exceptions.ValidationError():
            return HttpError(HTTPStatus.UNPROCESSABLE_CONTENT, " ".join(error.messages))
        case RateLimitExceeded():
            return HttpError(HTTPStatus.TOO_MANY_REQUESTS, str(error), error.retry_after_seconds)
        case exceptions.RequestDataTooBig():
            return HttpError(HTTPStatus.CONTENT_TOO_LARGE, "The request is too large.")
        case exceptions.TooManyFieldsSent() | exceptions.TooManyFilesSent():
            return HttpError(HTTPStatus.BAD_REQUEST, "The request has too many fields.")
        case exceptions.BadRequest():
            return HttpError(HTTPStatus.BAD_REQUEST, str(error))
        case db.OperationalError() | db.InterfaceError():
            log.error("database unavailable", error=str(error))
            message = "The site can’t reach its database. Try again in a moment."
            return HttpError(HTTPStatus.SERVICE_UNAVAILABLE, message, DATABASE_RETRY_SECONDS)
    return None
