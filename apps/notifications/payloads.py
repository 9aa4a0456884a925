"""The payloads and cursors of this app's jobs."""

from datetime import datetime
from uuid import UUID

from apps.outbox.schemas import Cursor, Payload


class DeliveryPayload(Payload, frozen=True):
    delivery_id: UUID


class AccountMailPayload(Payload, frozen=True):
    mail_id: UUID


class SubscribersPayload(Payload, frozen=True):
    post_id: int
    author_id: int
    channel: str


class PhoneCodePayload(Payload, frozen=True):
    account_id: int
    issued_at: datetime


class PhoneCodeCursor(Cursor, frozen=True):
    failed_send_count: int = 0
