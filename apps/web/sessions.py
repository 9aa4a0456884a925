"""Django's database sessions, loaded together with their account by one prepared statement."""

from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions import middleware
from django.contrib.sessions.backends import db
from django.http import HttpRequest, HttpResponse

from apps.accounts.models import Account
from apps.accounts.queries import ACCOUNT_COLUMNS
from apps.core.db.statements import Statement
from apps.web.models import Session

_LOAD_SESSION = Statement(
    f"SELECT session_data, {', '.join(ACCOUNT_COLUMNS)} FROM web_session"
    " LEFT JOIN accounts_account ON id = account_id AND state = 'active'"
    " WHERE session_key = %(key)s::text AND expire_date > now()"
)


class SessionStore(db.SessionStore):
    account: Account | None = None

    @classmethod
    def get_model_class(cls) -> type[Session]:
        return Session

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        session: Any = super().create_model_instance(data)
        session.account_id = data.get(SESSION_KEY)
        return session

    def load(self) -> dict[str, Any]:
        key = self.session_key or ""
        row = _LOAD_SESSION.fetch_one(key=key) if key.isalnum() else None
        if row is None:
            self._session_key = None
            return {}
        if row[1 + ACCOUNT_COLUMNS.index("id")] is not None:
            self.account = Account.from_db("default", ACCOUNT_COLUMNS, row[1:])
        return self.decode(row[0])


class SessionMiddleware(middleware.SessionMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Prevents the Back button from showing private pages after sign-out.

        A browser with the `zone` cookie runs site.js, which reloads such pages, so it may cache them.
        """
        if settings.SESSION_COOKIE_NAME in request.COOKIES and "zone" not in request.COOKIES:
            response.setdefault("Cache-Control", "no-store")
        return super().process_response(request, response)
