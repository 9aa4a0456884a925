from datetime import UTC

from django import template

from apps.web import formats

register = template.Library()
register.filter("age", lambda post_id: formats.format_age(post_id, UTC))
register.filter("hue", lambda account_id: account_id % 8)
