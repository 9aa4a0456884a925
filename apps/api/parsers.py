"""Reads and parses request bodies."""

from io import BytesIO
from typing import IO, Any

import orjson
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

# The largest image, plus the multipart encoding around it.
MAX_UPLOAD_BYTES = 21 * 2**20
MAX_JSON_DEPTH = 10


class OrjsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            body = orjson.loads(stream.read())
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not valid JSON: {error}.") from error
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        if _exceeds_depth(body, MAX_JSON_DEPTH):
            raise ParseError(f"The body is nested more than {MAX_JSON_DEPTH} deep.")
        return body


def read_body(request: Request) -> Any:
    """Returns `request.data`, after rejecting an oversized body and buffering a chunked one."""
    http_request, environ = request._request, request.META
    is_upload = http_request.content_type == "multipart/form-data"
    max_bytes = MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if not environ.get("CONTENT_LENGTH") and "HTTP_TRANSFER_ENCODING" in environ:
        # Django treats a body without Content-Length as empty, and has no public way to replace the stream.
        body = environ["wsgi.input"].read(max_bytes + 1)
        http_request._stream, environ["CONTENT_LENGTH"] = BytesIO(body), len(body)
    if int(environ.get("CONTENT_LENGTH") or 0) > max_bytes:
        raise RequestDataTooBig
    return request.data


def _exceeds_depth(value: object, max_depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return max_depth == 0 or any(_exceeds_depth(child, max_depth - 1) for child in children)
