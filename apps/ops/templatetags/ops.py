from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from apps.accounts.models import Account
from apps.outbox.models import Job

MAX_ERROR_LINE_LENGTH = 160
EMPTY_VALUE = "–"

register = template.Library()


@register.filter
def account_link(account: Account | None) -> str:
    if account is None:
        return EMPTY_VALUE
    return format_html('<a href="{}">{}</a>', reverse("admin:accounts_account_change", args=[account.pk]), account)


@register.filter
def error_line(job: Job) -> str:
    """The last line of the job's traceback."""
    return Truncator(job.error.strip().rpartition("\n")[2]).chars(MAX_ERROR_LINE_LENGTH)


@register.filter
def number(value: float | None) -> str:
    if value is None:
        return EMPTY_VALUE
    return f"{value:,.0f}" if value >= 10 or value == int(value) else f"{value:.1f}"


@register.filter
def percent(value: float | None) -> str:
    return EMPTY_VALUE if value is None else f"{value:.0f}%"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return EMPTY_VALUE
    if 0 < seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    unit_seconds, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{number(seconds / unit_seconds)} {unit}"
