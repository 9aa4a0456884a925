"""The form that explains why a post is, or is not, in a reader's feed."""

from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import Account
from apps.feeds.explain import explain_feed_item
from apps.ops.admin.lookups import find_account, find_post
from apps.posts.models import Post


class ExplainForm(forms.Form):
    reader = forms.CharField(max_length=500, help_text="A username.")
    post = forms.CharField(max_length=500, help_text="Its URL or id.")

    def clean_reader(self) -> Account:
        if reader := find_account(self.cleaned_data["reader"]):
            return reader
        raise forms.ValidationError("No account has that username.")

    def clean_post(self) -> Post:
        if post := find_post(self.cleaned_data["post"]):
            return post
        raise forms.ValidationError("No post has that URL or id.")


def get_explain_context(query: QueryDict) -> dict[str, Any]:
    # A link from an account or a post supplies only one field, so the form stays unbound.
    form = ExplainForm(query) if "reader" in query and "post" in query else ExplainForm(initial=query.dict())
    if not form.is_valid():
        return {"form": form}
    reader, post = form.cleaned_data["reader"], form.cleaned_data["post"]
    return {"form": form, "reader": reader, "post": post, "explanation": explain_feed_item(reader, post)}
