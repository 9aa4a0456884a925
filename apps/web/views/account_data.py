"""The account data page, relationship imports and account deletion."""

from collections.abc import Callable

from django import forms
from django.contrib import auth, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from apps.accounts import deletion
from apps.accounts.models import Account, ImportRow, RelationshipImport
from apps.core import rate_limits
from apps.core.pagination import Window
from apps.transfer.relationships import imports as relationship_imports
from apps.transfer.relationships.formats import CSV_FORMATS
from apps.web.access import require_account

MAX_RECENT_IMPORTS = 10
IMPORT_PAGE_SIZE = 100


class ImportForm(forms.Form):
    file = forms.FileField(label="CSV file", widget=forms.FileInput({"accept": ".csv,.tsv,.txt,text/csv"}))
    kind = forms.ChoiceField(label="It lists my", choices=RelationshipImport.Kind, widget=forms.RadioSelect)
    replace = forms.BooleanField(
        label="Replace my list with this one",
        required=False,
        help_text="Anyone who isn’t in the file is removed. You’ll see who before anything changes.",
    )


class DeleteAccountForm(forms.Form):
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    understood = forms.BooleanField(label="I understand that this can’t be undone")


@require_account
def show_overview(request: HttpRequest, viewer: Account) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        values = form.cleaned_data
        rate_limits.consume_rate_limit("import", viewer.pk)
        try:
            relationship_import = relationship_imports.start_import(
                viewer, values["kind"], values["file"], replace=values["replace"]
            )
            return redirect("relationship_import", relationship_import.pk)
        except ValidationError as error:
            form.add_error("file", error)
    context = {
        "form": form,
        "csv_formats": CSV_FORMATS,
        "imports": viewer.relationship_imports.order_by("-id")[:MAX_RECENT_IMPORTS],
    }
    return render(request, "data/overview.html", context, status=400 if form.errors else 200)


@require_GET
@require_account
def show_import(request: HttpRequest, viewer: Account, import_id: int) -> HttpResponse:
    relationship_import = viewer.relationship_imports.get(pk=import_id)
    is_preview = relationship_import.state == RelationshipImport.State.PREVIEW
    removals = relationship_import.rows.filter(line=None)
    skipped = relationship_import.rows.filter(outcome=ImportRow.Outcome.SKIPPED)
    # Removals have the lowest positions, so one cursor paginates both removals and skipped rows.
    window = Window(after=Window.parse(request.GET).after, limit=IMPORT_PAGE_SIZE + 1, ascending=True)
    rows = list(window.apply_to(removals | skipped if is_preview else skipped, "position"))
    context = {
        "relationship_import": relationship_import,
        "outcome_counts": relationship_imports.count_row_outcomes(relationship_import),
        "removal_count": removals.count() if is_preview else 0,
        "rows": rows[:IMPORT_PAGE_SIZE],
        "next_position": rows[-2].position if len(rows) > IMPORT_PAGE_SIZE else None,
    }
    return render(request, "data/import.html", context)


@require_POST
@require_account
def update_import(
    request: HttpRequest, viewer: Account, import_id: int, action: Callable[[RelationshipImport], None]
) -> HttpResponse:
    action(viewer.relationship_imports.get(pk=import_id))
    return redirect("relationship_import", import_id)


@require_account
def delete_account(request: HttpRequest, viewer: Account) -> HttpResponse:
    form = DeleteAccountForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        rate_limits.consume_rate_limit("password", viewer.pk)
        if viewer.check_password(form.cleaned_data["password"]):
            deletion.delete_account(viewer)
            auth.logout(request)
            messages.success(request, "Your account has been deleted.")
            return redirect("home")
        form.add_error("password", "That isn’t your password.")
    return render(request, "data/delete.html", {"form": form}, status=400 if form.errors else 200)
