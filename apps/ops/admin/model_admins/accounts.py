from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.db.models.functions import Collate, Upper
from django.http import HttpRequest

from apps.accounts import fanout_mode
from apps.accounts.models import Account, AccountState, FanoutMode
from apps.feeds import actions as feed_actions
from apps.feeds.cache.shards import ShardUnavailableError
from apps.moderation import actions as moderation_actions
from apps.ops.admin.actions import ActionAdmin, row_action
from apps.ops.admin.cache_contents import get_cache_contents
from apps.ops.admin.filters import Condition, create_choice_filter
from apps.ops.monitoring import fan_outs, hysteresis

MAX_MODE_CHANGES = 10
MAX_SEARCH_RESULTS = 200

# Each condition is covered by an index; see this app's migrations.
MODE_CONDITIONS = {
    "Push": Q(fanout_mode=FanoutMode.PUSH),
    "Pull": Q(fanout_mode=FanoutMode.PULL, has_timeline=True),
    "Pinned": Q(mode_pinned=True),
}
FOLLOWER_CONDITIONS: dict[str, Condition] = {
    "Near hysteresis range": hysteresis.filter_near_range,
    **{f"{min_count:,} or more": Q(followers_count__gte=min_count) for min_count in (1000, 10_000, 100_000)},
}
STATE_CONDITIONS = {state.label: Q(state=state) for state in AccountState} | {"Staff": Q(is_staff=True)}


@admin.register(Account)
class AccountAdmin(ActionAdmin):
    change_form_template = "admin/ops/account.html"
    list_display = ["username", "followers", "mode", "state", "display_name", "date_joined"]
    list_filter = [
        create_choice_filter("mode", MODE_CONDITIONS),
        create_choice_filter("followers", FOLLOWER_CONDITIONS),
        create_choice_filter("state", STATE_CONDITIONS),
    ]
    ordering = ["-followers_count"]
    sortable_by = ["username", "followers"]
    search_fields = ["username"]
    search_help_text = "A username prefix, or a full email address."
    fields = [
        *("display_name", "email", "bio", "state", "role", "mode"),
        *("followers", "following_count", "posts_count", "date_joined", "last_active_at"),
    ]
    actions = [
        *("pin_to_push", "pin_to_pull", "unpin_mode", "rebuild_feed"),
        *("approve_signup", "suspend_account", "restore_account"),
        *("appoint_moderator", "remove_from_staff", "disable_two_factor"),
    ]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Account], term: str) -> tuple[Any, bool]:
        term = term.strip().removeprefix("@")
        if "@" in term:
            return queryset.filter(email__in={term, term.lower()}), False
        if not term:
            return queryset, False
        # The limit is applied in index order, so the matches of a common prefix are never sorted.
        matches = queryset.alias(upper=Collate(Upper("username"), "C")).filter(upper__startswith=term.upper())
        account_ids = list(matches.order_by("upper").values_list("pk", flat=True)[:MAX_SEARCH_RESULTS])
        return queryset.filter(pk__in=account_ids), False

    def view_on_site(self, account: Account) -> str | None:
        return account.get_absolute_url() if account.is_active else None

    def get_change_form_context(self, request: HttpRequest, account: Account) -> dict[str, Any]:
        return {
            "mode_changes": account.mode_changes.select_related("operator").order_by("-id")[:MAX_MODE_CHANGES],
            "cache": get_cache_contents(account),
            "fan_outs": fan_outs.get_author_fan_outs(account),
        }

    @admin.display(ordering="followers_count")
    def followers(self, account: Account) -> str:
        return f"{account.followers_count:,}"

    def mode(self, account: Account) -> str:
        return account.get_fanout_mode_display() + (", pinned" if account.mode_pinned else "")

    def role(self, account: Account) -> str:
        return "Superuser" if account.is_superuser else "Staff" if account.is_staff else "Regular account"

    @row_action("Pin to push", applies_to=lambda account: not account.mode_pinned or account.fanout_mode == "pull")
    def pin_to_push(self, operator: Account, account: Account) -> None:
        fanout_mode.pin_fanout_mode(account, FanoutMode.PUSH, operator=operator)

    @row_action("Pin to pull", applies_to=lambda account: not account.mode_pinned or account.fanout_mode == "push")
    def pin_to_pull(self, operator: Account, account: Account) -> None:
        fanout_mode.pin_fanout_mode(account, FanoutMode.PULL, operator=operator)

    @row_action("Return to automatic", applies_to=lambda account: account.mode_pinned)
    def unpin_mode(self, operator: Account, account: Account) -> None:
        fanout_mode.unpin_fanout_mode(account, operator=operator)

    @row_action("Rebuild feed", applies_to=lambda account: account.is_active)
    def rebuild_feed(self, operator: Account, account: Account) -> None:
        try:
            feed_actions.rebuild_account_cache(account)
        except ShardUnavailableError as error:
            raise ValidationError(f"Shard {error} is unavailable. SQL serves this feed until it recovers.") from None

    @row_action("Approve sign-up", applies_to=lambda account: account.state == AccountState.PENDING)
    def approve_signup(self, operator: Account, account: Account) -> None:
        moderation_actions.approve_signup(account)

    @row_action("Suspend", applies_to=lambda account: account.state in (AccountState.ACTIVE, AccountState.PENDING))
    def suspend_account(self, operator: Account, account: Account) -> None:
        moderation_actions.suspend_account(operator, account)

    @row_action("Restore", applies_to=lambda account: account.state == AccountState.SUSPENDED)
    def restore_account(self, operator: Account, account: Account) -> None:
        moderation_actions.restore_account(operator, account)

    @row_action(
        "Make moderator",
        applies_to=lambda account: account.is_active and not account.is_staff,
        permission="superuser",
        warning="Moderators see accounts’ email addresses and reported posts, and can suspend and delete.",
    )
    def appoint_moderator(self, operator: Account, account: Account) -> None:
        moderation_actions.appoint_moderator(account)

    @row_action("Remove from staff", applies_to=lambda account: account.is_staff, permission="superuser")
    def remove_from_staff(self, operator: Account, account: Account) -> None:
        moderation_actions.remove_from_staff(operator, account)

    @row_action(
        "Disable two-factor authentication",
        applies_to=moderation_actions.has_two_factor,
        permission="superuser",
        warning="Signing in will need only the password. Verify that the request is from the account’s owner.",
    )
    def disable_two_factor(self, operator: Account, account: Account) -> None:
        moderation_actions.disable_two_factor(account)
