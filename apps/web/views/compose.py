"""Writing, editing and deleting posts."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.models import Account
from apps.core import rate_limits
from apps.posts import actions, queries
from apps.posts.hydration import HydratedPost
from apps.posts.models import Post
from apps.web import errors
from apps.web.access import is_htmx, require_account
from apps.web.drafts import Draft
from apps.web.redirects import get_return_path


@require_account
def compose_post(request: HttpRequest, viewer: Account, post_id: int | None = None) -> HttpResponse:
    """Shows or submits the form for a new post, or for a reply to `post_id`."""
    parent = _find_parent(viewer, post_id)
    if request.method != "POST":
        if post_id is not None:
            return HttpResponseRedirect(f"{queries.get_visible_post(viewer, post_id).path}#reply")
        draft = Draft(request.GET.get("text", ""), visibility=request.GET.get("visibility", "public"))
        return render(request, "compose.html", {"draft": draft})

    draft, files = Draft.from_form(request.POST), request.FILES.getlist("files")
    context = {"draft": draft, "parent": parent}
    idempotency_key = draft.get_idempotency_key(files)
    try:
        if post_id is not None and not parent:
            raise ValidationError("The post that you’re replying to has been deleted or is no longer shared with you.")
        draft.upload_photos(viewer, files)
        if "attach" in request.POST:
            return render(request, "compose.html", context)
        rate_limits.consume_rate_limit("post", viewer.pk)
        draft.save_alt_texts(viewer)
        post = actions.publish_post(
            viewer,
            **_get_content_arguments(draft),
            visibility=draft.visibility,
            in_reply_to_id=post_id,
            idempotency_key=idempotency_key,
        )
    except errors.FORM_EXCEPTIONS as error:
        return errors.render_form_error(request, "compose.html", context, error)

    if not is_htmx(request):
        return redirect(post) if parent else redirect("home")
    next_draft = Draft.create_reply(parent, viewer) if parent else Draft(visibility=draft.visibility)
    return render(
        request,
        "fragments/post_created.html",
        context | {"draft": next_draft, "post": queries.get_visible_post(viewer, post.pk)},
    )


@require_account
def edit_post(request: HttpRequest, viewer: Account, post_id: int) -> HttpResponse:
    post = queries.get_own_post(viewer, post_id)
    if request.method != "POST":
        return render(request, "compose.html", {"draft": Draft.from_post(post), "edited_post": post})

    draft = Draft.from_form(request.POST)
    context = {"draft": draft, "edited_post": post}
    try:
        draft.upload_photos(viewer, request.FILES.getlist("files"))
        if "attach" in request.POST:
            return render(request, "compose.html", context)
        rate_limits.consume_rate_limit("post", viewer.pk)
        with transaction.atomic():
            # The form has no `sensitive` field, so preserve the value that an API client set.
            actions.edit_post(
                viewer, post_id, **_get_content_arguments(draft), sensitive=post.sensitive and not post.warning
            )
            draft.save_alt_texts(viewer)
    except errors.FORM_EXCEPTIONS as error:
        return errors.render_form_error(request, "compose.html", context, error)
    return redirect(post)


@require_POST
@require_account
def attach_photos(request: HttpRequest, viewer: Account) -> HttpResponse:
    """Uploads photos as soon as they are selected, and returns a form row for each new one."""
    draft = Draft.from_form(request.POST)
    previous_ids, error_message = set(draft.photos), ""
    try:
        draft.upload_photos(viewer, request.FILES.getlist("files"))
    except errors.FORM_EXCEPTIONS as error:
        error_message = errors.map_form_exception(error).message
    new_photos = {photo_id: alt for photo_id, alt in draft.photos.items() if photo_id not in previous_ids}
    return render(request, "fragments/attachments.html", {"photos": new_photos, "error_message": error_message})


@require_account
def delete_post(request: HttpRequest, viewer: Account, post_id: int) -> HttpResponse:
    post = queries.get_own_post(viewer, post_id)
    return_path = get_return_path(request)
    if request.method != "POST":
        return render(
            request, "delete_post.html", {"post": queries.get_visible_post(viewer, post.pk), "return_path": return_path}
        )
    actions.delete_post(viewer, post_id)
    messages.success(request, "Post deleted.")
    return HttpResponseRedirect(viewer.get_absolute_url() if f"/{post_id}" in return_path else return_path)


def _find_parent(viewer: Account, post_id: int | None) -> HydratedPost | None:
    try:
        return queries.get_visible_post(viewer, post_id) if post_id else None
    except Post.DoesNotExist:
        return None


def _get_content_arguments(draft: Draft) -> dict[str, Any]:
    return {"text": draft.text, "warning": draft.warning, "photo_ids": list(draft.photos)}
