from django.db import models
from oauth2_provider.models import AbstractApplication


class Application(AbstractApplication):
    """A registered OAuth client. A row with a `user` is not a client: it stores the name of a personal token."""

    MAX_NAME_LENGTH = 60

    user = models.ForeignKey("accounts.Account", models.CASCADE, null=True, blank=True, related_name="+")
    website = models.CharField(max_length=2000, blank=True)
    scopes = models.TextField(help_text="The most that it may ask for, separated by spaces.")

    def is_usable(self, request: object) -> bool:
        return self.user_id is None

    def allows_grant_type(self, *grant_types: str) -> bool:
        return self.GRANT_AUTHORIZATION_CODE in grant_types or self.GRANT_CLIENT_CREDENTIALS in grant_types

    def redirect_uri_allowed(self, uri: str) -> bool:
        return uri in self.redirect_uris.split()
