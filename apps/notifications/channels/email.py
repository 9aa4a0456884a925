"""Email, through Django's mail API."""

import smtplib
import uuid
from datetime import timedelta
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.policy import Policy
from email.policy import default as default_policy
from typing import Any

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.db.models import QuerySet
from django.template.loader import render_to_string

from apps.notifications import unsubscribe_links
from apps.notifications.channels.base import (
    Channel,
    PermanentSendError,
    ProviderOutageError,
    RetryableSendError,
    RetryPolicy,
)
from apps.notifications.delivery.messages import Message
from apps.notifications.models import Kind
from celeryconfig import Task

SMTP_SERVICE_UNAVAILABLE = 421


class _UnfoldedHeader(UnstructuredHeader):
    def fold(self, *, policy: Policy[Any]) -> str:
        return f"{self.name}: {self}{policy.linesep}"  # type: ignore[attr-defined]


class _NotificationEmail(EmailMultiAlternatives):
    def message(self, *, policy: Any = default_policy) -> Any:
        """Keeps List-Unsubscribe on one line. Python folds a long URL as RFC 2047, which mail clients do not decode."""
        header_types = HeaderRegistry()
        header_types.map_to_type("List-Unsubscribe", _UnfoldedHeader)  # type: ignore[arg-type]
        return super().message(policy=policy.clone(header_factory=header_types))


class EmailChannel(Channel):
    name = "email"
    label = "Email"
    task = Task.SEND_EMAIL
    bulk_task = Task.SEND_EMAIL_BULK
    # Greylisting servers accept a retry only after several minutes.
    retry_policy = RetryPolicy(
        initial_backoff=timedelta(minutes=2), max_backoff=timedelta(hours=2), max_duration=timedelta(days=3)
    )
    default_kinds = (Kind.MENTION, Kind.REPLY, Kind.FOLLOW_REQUEST)
    account_id_field = "user_id"
    supports_digests = True

    def get_destinations(self) -> QuerySet[EmailAddress]:
        return EmailAddress.objects.filter(verified=True, primary=True)

    def send_message(self, destination: EmailAddress, message: Message) -> None:
        unsubscribe_url = unsubscribe_links.create_unsubscribe_link(destination.user_id)
        context = {
            "message": message,
            "unsubscribe_url": unsubscribe_url,
            "site_name": settings.SITE_NAME,
            "site_url": settings.SITE_URL,
        }
        text = render_to_string("notifications/email.txt", context, using="django")
        html = render_to_string("notifications/email.html", context, using="django")
        # RFC 8058: a mail client unsubscribes with one POST to this URL.
        headers = {"List-Unsubscribe": f"<{unsubscribe_url}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
        email = _NotificationEmail(message.title, text, to=[destination.email], headers=headers)
        email.attach_alternative(html, "text/html")
        send_email(email, message.id)


def send_email(email: EmailMessage, message_id: uuid.UUID) -> None:
    """Raises a `SendError` chosen by the SMTP reply code: 4xx is transient and 5xx is permanent (RFC 5321)."""
    # Every attempt uses the same `message_id`, so that a mail service can discard duplicates.
    email.extra_headers |= {"Message-ID": f"<{message_id}@{settings.SITE_HOST}>", "Auto-Submitted": "auto-generated"}
    try:
        email.send()
    except smtplib.SMTPRecipientsRefused as error:
        [(reply_code, _)] = error.recipients.values()
        reason = f"SMTP {reply_code} for the recipient"
        if reply_code >= 500:
            raise PermanentSendError(reason) from None
        if reply_code == SMTP_SERVICE_UNAVAILABLE:
            raise ProviderOutageError(reason) from None
        raise RetryableSendError(reason) from None
    except smtplib.SMTPDataError as error:
        error_class = PermanentSendError if error.smtp_code >= 500 else ProviderOutageError
        raise error_class(f"SMTP {error.smtp_code} for the message") from None
    except smtplib.SMTPResponseException as error:
        # A rejected login or sender is a configuration error, so the email is retried until an operator fixes it.
        raise ProviderOutageError(f"SMTP {error.smtp_code} ({type(error).__name__})") from None
    except OSError as error:
        raise ProviderOutageError(type(error).__name__) from None
    except ValueError:
        raise PermanentSendError("The address is not valid in an email header.") from None
