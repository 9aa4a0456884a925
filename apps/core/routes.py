"""Builds the path of a named route without calling `reverse()`, which takes about 10 µs for each link on a page."""

import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

from django.urls import NoReverseMatch, get_resolver, reverse
from django.utils.http import RFC3986_SUBDELIMS

ARGUMENT_CACHE_SIZE = 4096

_PLACEHOLDER = re.compile(r"%\(\w+\)s")


def build_url(name: str, *arguments: object, **options: Any) -> str:
    """Returns what `reverse(name, args=arguments, **options)` does. Templates call it as `url()`.

    Unlike `reverse()`, it does not always check `arguments` against the route's converters.
    """
    if options:
        return reverse(name, args=arguments, **options)
    first_literal, *literals = get_route_literals(name, len(arguments))
    return first_literal + "".join(
        quote_argument(str(argument)) + literal for argument, literal in zip(arguments, literals, strict=True)
    )


@cache
def get_route_literals(name: str, argument_count: int) -> tuple[str, ...]:
    """Returns the constant text around the route's arguments: `("/@", "/", "")` for the route "post"."""
    if not argument_count:
        return (reverse(name),)
    *namespaces, route_name = name.split(":")
    resolver, prefix = get_resolver(), "/"
    for namespace in namespaces:
        namespace_prefix, resolver = resolver.namespace_dict[namespace]
        prefix += namespace_prefix
    for candidates, *_ in resolver.reverse_dict.getlist(route_name):
        for path_format, parameter_names in candidates:
            if len(parameter_names) == argument_count:
                return tuple(map(quote_argument, _PLACEHOLDER.split(prefix + path_format)))
    raise NoReverseMatch(f"No route is named {name!r} and takes {argument_count} arguments.")


@lru_cache(ARGUMENT_CACHE_SIZE)
def quote_argument(value: str) -> str:
    """Percent-encodes the same characters as `reverse()`."""
    return quote(value, safe=RFC3986_SUBDELIMS + "/~:@")
