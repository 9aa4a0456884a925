"""Merges the query string and the body into one mapping, in which every parameter is a list of values."""

import re
from collections.abc import Mapping
from typing import Any

from django.http import QueryDict
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from apps.api.parsers import read_body

type RawParams = dict[str, list[Any]]

_INDEXED_NAME = re.compile(r"(\w+)\[\d+\]")  # PHP's encoding of a list: media_ids[0].
_OBJECT_FIELD_NAME = re.compile(r"(\w+)\[\]\[(\w+)\]")  # Rails's encoding of a list of objects: media_attributes[][id].


def get_raw_params(request: Request) -> RawParams:
    """The body takes precedence. `name[]` becomes `name`, and JSON's `{"a": {"b": 1}}` becomes `a[b]`, as in a form."""
    query_params, body = _flatten_form(request.query_params), read_body(request)
    return query_params | (_flatten_form(body) if isinstance(body, QueryDict) else _flatten_json(body))


def _flatten_json(body: Mapping[str, Any]) -> RawParams:
    params: RawParams = {}
    for name, value in body.items():
        if isinstance(value, dict):
            params |= {f"{name}[{key}]": [nested_value] for key, nested_value in value.items()}
        else:
            params[name.removesuffix("[]")] = value if isinstance(value, list) else [value]
    return params


def _flatten_form(form: QueryDict) -> RawParams:
    params: RawParams = {}
    columns_by_name: dict[str, RawParams] = {}
    for name, values in form.lists():
        if match := _INDEXED_NAME.fullmatch(name):
            params.setdefault(match[1], []).extend(values)
        elif match := _OBJECT_FIELD_NAME.fullmatch(name):
            columns_by_name.setdefault(match[1], {})[match[2]] = values
        else:
            params.setdefault(name.removesuffix("[]"), []).extend(values)
    for name, columns in columns_by_name.items():
        if len(set(map(len, columns.values()))) > 1:
            raise ValidationError(f"Every item of {name} must have the same fields.")
        params[name] = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return params
