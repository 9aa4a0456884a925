"""What every scenario uses: the running workers, the fake providers, and account factories."""

from dataclasses import dataclass

from allauth.account.models import EmailAddress
from django.utils import timezone

from apps.accounts.models import Account
from apps.notifications import channels, preferences, push_subscriptions
from apps.notifications.models import EmailFrequency, Kind, Phone, Preferences, PushSubscription
from apps.ops.monitoring import channel_health
from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.role_process import RoleProcess
from tests.support.providers import MailServer, PushService, ReceivedMessage, SmsService

POST_TEXT = "Test post"


@dataclass
class ScenarioContext:
    data_directory: DataDirectory
    workers: dict[str, RoleProcess]
    push: PushService
    smtp: MailServer
    sms: SmsService
    outage_seconds: int

    def create_account(self, username: str, email_frequency: str = EmailFrequency.HOURLY) -> Account:
        """An account with every kind enabled on every channel."""
        account = Account.objects.create_user(username, f"{username}@example.test")
        push_subscriptions.create_subscription(account, **self.push.create_browser_subscription(username))
        EmailAddress.objects.create(user=account, email=account.email, verified=True, primary=True)
        Phone.objects.create(
            account=account, number=get_phone_number(account), verified=True, code_issued_at=timezone.now()
        )
        preferences.set_enabled_kinds(account, dict.fromkeys(channels.CHANNELS, Kind))
        preferences.set_delivery_times(account, email_frequency=email_frequency, quiet_from=None, quiet_until=None)
        return account

    def create_push_accounts(self, username_prefix: str, count: int) -> list[Account]:
        """Accounts with every kind enabled on push, and no other destination."""
        accounts = Account.objects.bulk_create(Account(username=f"{username_prefix}{index}") for index in range(count))
        Preferences.objects.bulk_create(
            Preferences(account=account, kinds={"push": Kind.values}) for account in accounts
        )
        PushSubscription.objects.bulk_create(
            PushSubscription(account=account, **self.push.create_browser_subscription(account.username))
            for account in accounts
        )
        return accounts

    def get_push_messages(self, username_prefix: str) -> list[ReceivedMessage]:
        return [message for message in self.push.received if message.recipient.startswith(username_prefix)]


def get_phone_number(account: Account) -> str:
    return f"+4474{account.pk:08}"


def get_push_backlog() -> int:
    return channel_health.get_channel_health()["push"].backlog_count


def report_check(passed: bool, description: str) -> bool:
    print(f"  {'ok    ' if passed else 'FAILED'} {description}", flush=True)
    return passed
