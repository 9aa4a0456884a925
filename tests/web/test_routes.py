import pytest
from django.template import engines
from django.urls import NoReverseMatch, URLResolver, reverse
from markupsafe import escape

from apps.core.routes import build_url
from apps.web import urls

# Values for parameters that have a restrictive pattern. All other string parameters take arbitrary text.
FIXED_ARGUMENTS = {"stem": "muted_accounts", "verb": "stop-notifying"}
AVATAR_NAME = "avatars/1_a.jpg"
POST_ID = 929385100339052545


def iterate_routes(patterns, parameter_names=()):
    """Yields the name and parameter names of each route that apps/web/urls.py defines."""
    for pattern in patterns:
        names = (*parameter_names, *pattern.pattern.regex.groupindex)
        if not isinstance(pattern, URLResolver):
            yield pattern.name, names
        elif isinstance(pattern.urlconf_name, list):
            yield from iterate_routes(pattern.url_patterns, names)


def build_arguments(route_name, parameter_names, text):
    if route_name == "avatar":
        return [AVATAR_NAME]
    return [POST_ID if name.endswith(("_id", "as_of")) else FIXED_ARGUMENTS.get(name, text) for name in parameter_names]


def render_source(source, **context):
    return engines["jinja2"].from_string(source).render(context)


def test_every_route_has_a_unique_name():
    names = [name for name, _ in iterate_routes(urls.urlpatterns)]
    assert None not in names
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("text", ["maya", "Ünï 蜂", "\"'><&?#%25 {0} %(name)s"])
def test_url_equals_reverse_for_every_route(text):
    for name, parameter_names in iterate_routes(urls.urlpatterns):
        arguments = build_arguments(name, parameter_names, text)
        expected = reverse(name, args=arguments)
        assert build_url(name, *arguments) == expected

        variables = "".join(f", arguments[{index}]" for index in range(len(arguments)))
        assert render_source(f"{{{{ url({name!r}{variables}) }}}}", arguments=arguments) == escape(expected)


@pytest.mark.parametrize(
    "source",
    [
        """{{ url("tag", "a'&b") }}""",
        """{{ url("tag", text) }}""",
        """{{ url("tag", text|e|striptags) }}""",
        """{{ url("tag", *[text]) }}""",
        """{{ url(route, text) }}""",
        """{% set path = url("tag", text) %}{{ path }}""",
    ],
)
def test_inlined_and_runtime_calls_escape_exactly_once(source):
    assert render_source(source, route="tag", text="a'&b") == "/tags/a&#39;&amp;b"


def test_url_accepts_namespaces_and_the_options_of_reverse():
    assert build_url("admin:index") == "/admin/"
    assert build_url("tag", "bees", query={"max_id": 1}, fragment="p1") == "/tags/bees?max_id=1#p1"


@pytest.mark.parametrize("call", ["url('missing')", "url('missing', 1)", "url('post', 'maya')", "url('post')"])
def test_unknown_route_or_wrong_argument_count_fails_at_compile_time(call):
    with pytest.raises(NoReverseMatch):
        engines["jinja2"].from_string(f"{{% if false %}}{{{{ {call} }}}}{{% endif %}}")
