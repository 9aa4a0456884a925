from typing import Any

from allauth.account.forms import ResetPasswordKeyForm
from django import forms

from apps.api import tokens
from apps.api.models import Application


class AuthorizationQueryForm(forms.Form):
    """The parameters of /oauth/authorize that are supported. No others are passed to oauthlib."""

    response_type = forms.ChoiceField(choices=[("code", "code")])
    client_id = forms.CharField()
    redirect_uri = forms.CharField(required=False)
    scope = forms.CharField(required=False)
    state = forms.CharField(required=False, strip=False, max_length=2000)
    code_challenge = forms.RegexField(r"\A[A-Za-z0-9_-]{43}\Z", required=False)
    code_challenge_method = forms.CharField(required=False)

    def clean(self) -> dict[str, Any]:
        params = {name: value for name, value in self.cleaned_data.items() if value}
        if ("code_challenge" in params or "code_challenge_method" in params) and (
            "code_challenge" not in params or params.get("code_challenge_method") != "S256"
        ):
            raise forms.ValidationError("PKCE needs a code_challenge, and S256 as the code_challenge_method.")
        return params


class PersonalTokenForm(forms.Form):
    name = forms.CharField(max_length=Application.MAX_NAME_LENGTH, help_text="So that you know it in the list.")
    scope = forms.ChoiceField(
        label="It may",
        widget=forms.RadioSelect,
        initial="read",
        choices=[
            ("read", "Read what you can see"),
            ("write:statuses write:media", "Only post as you"),
            (tokens.FULL_ACCESS, "Read, post, follow and change your profile"),
        ],
    )


class ResetPasswordForm(ResetPasswordKeyForm):
    """Revokes every token, because anyone who knew the old password could have created one."""

    def save(self) -> None:
        tokens.revoke_all_access(self.user.pk)
        super().save()
