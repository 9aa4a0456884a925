"""The globals, filters and context of templates/site. These use Jinja, which renders a feed faster than Django does."""

from functools import cache, partial
from typing import Any

import jinja2
from django.conf import settings
from django.contrib.messages import get_messages
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.templatetags.static import static
from django.utils.functional import SimpleLazyObject
from django.utils.timesince import timeuntil
from markupsafe import Markup

from apps.core import routes
from apps.notifications.inbox import queries as inbox_queries
from apps.posts import content, markup
from apps.posts.hydration import HydratedPost
from apps.posts.models import Visibility
from apps.web import formats, template_compiler
from apps.web.access import get_viewer


class _Environment(jinja2.Environment):
    code_generator_class = template_compiler.CodeGenerator

    def make_globals(self, d: Any) -> Any:
        """Returns a dict, because every render and import would iterate Jinja's default ChainMap in Python."""
        return self.globals | (d or {})


def create_environment(**options: Any) -> jinja2.Environment:
    environment = _Environment(**options, trim_blocks=True, lstrip_blocks=True)
    environment.globals = {
        "static": cache(static),
        "url": routes.build_url,
        "site_name": settings.SITE_NAME,
        "max_badge_count": inbox_queries.MAX_BADGE_COUNT,
        "max_post_length": content.MAX_POST_LENGTH,
        "visibility_labels": dict(Visibility.choices),
    }
    environment.filters |= {
        "age": formats.format_age,
        "body_html": get_body_html,
        "compact_number": formats.format_compact_number,
        "count_with_noun": formats.format_count_with_noun,
        "local_datetime": formats.format_local_datetime,
        "time_until": partial(timeuntil, depth=1),
        template_compiler.URL_ARGUMENT_FILTER: template_compiler.escape_url_argument,
    }
    return environment


def get_body_html(source: HydratedPost | markup.Markup) -> Markup:
    """Marks the HTML of a post or bio as safe. No other user input bypasses autoescaping.

    `markup.render_markup` produced `source.html` and escaped the text in it. The parameter is the object, not the
    string, so that the filter fails when it is applied to any other field.
    """
    return Markup(source.html)


def get_page_context(request: HttpRequest) -> dict[str, Any]:
    viewer = get_viewer(request)
    return {
        "viewer": viewer,
        # A callable, so that fragments without the navigation bar run no query.
        "get_unread_count": viewer and partial(inbox_queries.get_badge_count, viewer),
        # site.js stores the browser's time zone in the cookie.
        "zone": formats.get_time_zone((viewer and viewer.time_zone) or request.COOKIES.get("zone", "")),
        # Masked once, however many forms the page has.
        "csrf_token": SimpleLazyObject(partial(get_token, request)),
        "messages": get_messages(request),
        "signup_mode": settings.SIGNUP,
    }


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
