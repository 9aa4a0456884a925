"""A model admin with no editable fields. Every change is an action, on the change list or as a change form's button."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.options import ActionLocation
from django.contrib.admin.utils import model_ngettext
from django.contrib.auth import get_permission_codename
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.text import capfirst

from apps.ops.admin.read_only import ReadOnlyAdmin

MAX_ACTION_ROWS = 200
# Django prefixes the action form's field names on the change form, but not on the change list.
CHANGE_FORM_ACTION_FIELD = f"{ActionLocation.CHANGE_FORM.value}-action"

type RowPredicate = Callable[[Any], object]
type RowMethod = Callable[[Any, Any, Any], object]


class ActionAdmin(ReadOnlyAdmin):
    change_form_template = "admin/ops/change_form.html"

    def has_action_permission(self, request: HttpRequest) -> bool:
        """Checks the model's change permission. `has_change_permission` is always false, which disables the form."""
        return request.user.has_perm(f"{self.opts.app_label}.{get_permission_codename('change', self.opts)}")

    def has_superuser_permission(self, request: Any) -> bool:
        return request.user.is_superuser

    def get_change_form_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {}

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        row = context["original"]
        actions: Any = self.get_actions(request, ActionLocation.CHANGE_FORM).values()
        context |= {
            "title": capfirst(str(row)),
            "subtitle": None,
            "action_labels": {action.name: action.description for action in actions if action.func.applies_to(row)},
            **self.get_change_form_context(request, row),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Responds to a forbidden change form action with a 403. Django would report "No action selected"."""
        action_name = request.POST.get(CHANGE_FORM_ACTION_FIELD)
        if action_name and action_name not in self.get_actions(request, ActionLocation.CHANGE_FORM):
            raise PermissionDenied
        return super().response_action(request, *args, **kwargs)


def bulk_action(label: str, *, applies_to: RowPredicate, permission: str = "action") -> Callable[[Any], Any]:
    """`admin.action` for both locations. A row's change form shows the button only if `applies_to(row)` is true."""

    def decorate_action(action: Any) -> Any:
        action.applies_to = applies_to
        return admin.action(action, description=label, permissions=[permission], location=list(ActionLocation))

    return decorate_action


def row_action(
    label: str, *, applies_to: RowPredicate, permission: str = "action", warning: str = ""
) -> Callable[[RowMethod], Any]:
    """Creates an action that calls `method(self, operator, row)` for each selected row that it applies to.

    The method raises ValidationError to reject a row. Each changed row gets an entry in the admin's history. If
    `warning` is set, the operator must confirm the action first.
    """

    def decorate_method(method: RowMethod) -> Any:
        @bulk_action(label, applies_to=applies_to, permission=permission)
        @wraps(method)
        def run_action(model_admin: ActionAdmin, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
            selected_rows = list(queryset[: MAX_ACTION_ROWS + 1])
            if len(selected_rows) > MAX_ACTION_ROWS:
                messages.error(request, f"Nothing was changed: select at most {MAX_ACTION_ROWS} rows.")
                return None
            rows = list(filter(applies_to, selected_rows))
            if warning and rows and "confirmed" not in request.POST:
                context = {"title": f"{label}?", "warning": warning, "rows": rows, "action_name": method.__name__}
                return _render_confirmation(model_admin, request, context)
            if changed_count := sum(_change_row(model_admin, request, method, row, label) for row in rows):
                model_name = model_ngettext(model_admin.opts, changed_count)
                messages.success(request, f"{label}: applied to {changed_count} {model_name}.")
            if skipped_count := len(selected_rows) - len(rows):
                messages.warning(request, f"{label}: does not apply to {skipped_count} of the selected rows.")
            return None

        return run_action

    return decorate_method


def _render_confirmation(model_admin: ActionAdmin, request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
    """The page posts the action back to the change form or change list that it came from."""
    action_field = CHANGE_FORM_ACTION_FIELD if CHANGE_FORM_ACTION_FIELD in request.POST else "action"
    context = model_admin.admin_site.each_context(request) | context | {"action_field": action_field, "subtitle": None}
    return TemplateResponse(request, "admin/ops/confirm.html", context)


def _change_row(model_admin: ActionAdmin, request: HttpRequest, method: RowMethod, row: Any, label: str) -> bool:
    try:
        with transaction.atomic():
            method(model_admin, request.user, row)
            model_admin.log_change(request, row, label)
    except ValidationError as error:
        messages.error(request, f"{row}: {error.messages[0]}")
        return False
    return True
