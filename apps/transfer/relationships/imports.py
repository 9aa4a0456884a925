"""Relationship imports. The request stores the file's rows, and a job applies them one page at a time."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.core.files.base import File
from django.db import transaction
from django.db.models import Count
from django.db.models.functions import Now
from psycopg.types.json import Jsonb

from apps.accounts import queries
from apps.accounts import state as account_state
from apps.accounts.models import Account, Follow, ImportRow, RelationshipImport
from apps.accounts.relationships import actions
from apps.accounts.relationships import queries as relationship_queries
from apps.core.db.statements import Statement
from apps.outbox.producer import enqueue
from apps.outbox.schemas import Payload
from apps.transfer.relationships import parsing
from celeryconfig import Task

PAGE_SIZE = 25
IMPORT_RETENTION = timedelta(days=7)

Kind = RelationshipImport.Kind
State = RelationshipImport.State
Outcome = ImportRow.Outcome

_STORE_ROWS = Statement("transfer/relationships/sql/store_import_rows.sql")
_REMOVAL_ACTIONS = {
    Kind.FOLLOWS: actions.unfollow_account,
    Kind.MUTES: actions.unmute_account,
    Kind.BLOCKS: actions.unblock_account,
}


class ImportPayload(Payload, frozen=True):
    import_id: int


def start_import(owner: Account, kind: str, upload: File[Any], *, replace: bool = False) -> RelationshipImport:
    """With `replace`, the import stays a preview until `confirm_import` is called."""
    rows = list(_mark_duplicates(parsing.parse_relationship_file(upload, kind)))
    # A row with an error may still name an account, whose relationship must then not be removed.
    file_usernames = {row.username.upper() for row in rows}
    current_usernames = _get_related_usernames(owner, kind) if replace else []
    removed_usernames = sorted(name for name in current_usernames if name.upper() not in file_usernames)
    with transaction.atomic():
        account_state.lock_accounts_shared(owner)
        relationship_import = RelationshipImport.objects.create(owner=owner, kind=kind, state=State.PREVIEW)
        # Removals go first, so that the removed follows do not count toward MAX_FOLLOWING.
        row_values: list[tuple[Any, ...]] = [(None, name, {}, "") for name in removed_usernames]
        row_values += [(row.line, row.address, row.options, row.error) for row in rows]
        _STORE_ROWS.execute(import_id=relationship_import.pk, rows=Jsonb(row_values, orjson.dumps))
        if not replace:
            confirm_import(relationship_import)
    return relationship_import


@transaction.atomic
def confirm_import(relationship_import: RelationshipImport) -> None:
    """Enqueues the import. It removes only the relationships in the preview, not those created since."""
    owner = Account.objects.select_for_update(no_key=True).get(pk=relationship_import.owner_id)
    if owner.relationship_imports.filter(state=State.RUNNING).exclude(pk=relationship_import.pk).exists():
        raise ValidationError("Another import is running. Wait for it to finish, or stop it.", code="busy")
    if _change_state(relationship_import, State.RUNNING, allowed_from=[State.PREVIEW]):
        enqueue(Task.IMPORT_RELATIONSHIPS, ImportPayload(relationship_import.pk))


def stop_import(relationship_import: RelationshipImport) -> None:
    """Rows that were already applied are not reverted."""
    _change_state(relationship_import, State.STOPPED, allowed_from=[State.PREVIEW, State.RUNNING])


def count_row_outcomes(relationship_import: RelationshipImport) -> dict[str, int]:
    outcome_counts = relationship_import.rows.values_list("outcome").annotate(Count("position"))
    return dict.fromkeys(Outcome.values, 0) | dict(outcome_counts)


def apply_import_page(import_id: int, after_position: int) -> int | None:
    """Returns the position of the page's last row, or None if the import has ended."""
    running_import = RelationshipImport.objects.filter(pk=import_id, state=State.RUNNING)
    relationship_import = running_import.select_related("owner").first()
    if relationship_import is None:
        return None
    if not relationship_import.owner.is_active:
        stop_import(relationship_import)
        return None
    pending_rows = relationship_import.rows.filter(outcome=Outcome.WAITING)
    page = list(pending_rows.filter(position__gt=after_position).order_by("position")[:PAGE_SIZE])
    for row in page:
        # A row and its outcome commit together, so a page that is interrupted or repeated applies each row once.
        with transaction.atomic():
            pending_row = pending_rows.filter(position=row.position)
            if pending_row.select_for_update().exists():
                outcome, reason = _apply_row(relationship_import, row)
                pending_row.update(outcome=outcome, reason=reason)
    if len(page) == PAGE_SIZE:
        return page[-1].position
    _change_state(relationship_import, State.FINISHED, allowed_from=[State.RUNNING])
    return None


def delete_oldest_expired_import() -> bool:
    """Deletes one import with its rows, and returns whether there was one."""
    expired_imports = RelationshipImport.objects.filter(created_at__lt=Now() - IMPORT_RETENTION)
    if oldest_import := expired_imports.exclude(state=State.RUNNING).first():
        oldest_import.delete()
    return oldest_import is not None


def _mark_duplicates(rows: list[parsing.ParsedRow]) -> Iterator[parsing.ParsedRow]:
    first_lines: dict[str, int] = {}
    for row in rows:
        first_line = row.line if row.error else first_lines.setdefault(row.username.upper(), row.line)
        yield row if first_line == row.line else row._replace(error=f"This repeats line {first_line}.")


def _get_related_usernames(owner: Account, kind: str) -> list[str]:
    """Returns only active accounts: an export omits the others, and importing it must not unblock them."""
    target_ids: Any
    if kind == Kind.FOLLOWS:
        target_ids = owner.follows_out.values("followee_id").union(owner.requests_out.values("followee_id"))
    elif kind == Kind.MUTES:
        target_ids = relationship_queries.get_active_mutes(owner).values("target_id")
    else:
        target_ids = relationship_queries.get_outgoing_blocks(owner).values("target_id")
    return list(queries.get_active_accounts().filter(pk__in=target_ids).values_list("username", flat=True))


def _apply_row(relationship_import: RelationshipImport, row: ImportRow) -> tuple[str, str]:
    owner, kind = relationship_import.owner, Kind(relationship_import.kind)
    target = Account.objects.filter(username__iexact=row.address.removeprefix("@").partition("@")[0]).first()
    if target is None:
        return Outcome.SKIPPED, "Nobody here has this name."
    if row.line is None:
        _REMOVAL_ACTIONS[kind](owner, target)
        return Outcome.REMOVED, ""
    try:
        return _add_relationship(owner, target, kind, row.options), ""
    except Account.DoesNotExist:
        return Outcome.SKIPPED, "This account isn’t active."
    except ValidationError as error:
        return Outcome.SKIPPED, error.messages[0]


def _add_relationship(owner: Account, target: Account, kind: str, options: dict[str, bool]) -> str:
    previous = relationship_queries.get_relationships(owner, [target.pk])[target.pk]
    if kind == Kind.FOLLOWS:
        if not isinstance(actions.follow_account(owner, target, **options), Follow):
            return Outcome.REQUESTED
        return Outcome.KEPT if previous.following else Outcome.ADDED
    if kind == Kind.BLOCKS:
        actions.block_account(owner, target)
        return Outcome.KEPT if previous.blocking else Outcome.ADDED
    if not previous.muting:
        actions.mute_account(owner, target, hide_notifications=options.get("hide_notifications", True))
        return Outcome.ADDED
    # The format has no expiry column, so an existing mute keeps its `expires_at`.
    hide_notifications = options.get("hide_notifications", previous.muting_notifications)
    relationship_queries.get_active_mutes(owner).filter(target=target).update(hides_notifications=hide_notifications)
    return Outcome.KEPT


def _change_state(relationship_import: RelationshipImport, state: State, *, allowed_from: list[State]) -> bool:
    eligible_import = RelationshipImport.objects.filter(pk=relationship_import.pk, state__in=allowed_from)
    updated_count = eligible_import.update(state=state)
    if updated_count:
        relationship_import.state = state
    return bool(updated_count)
