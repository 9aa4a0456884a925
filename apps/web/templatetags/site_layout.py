from django import template
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

register = template.Library()


@register.simple_block_tag(takes_context=True, name="layout")
def render_layout(context: template.RequestContext, content: str, name: str, title: str = "") -> str:
    """Renders the Jinja layout `name` around `content`, a block of a Django template such as an allauth page."""
    return mark_safe(render_to_string(name, {"title": title, "content": content}, context.request))
