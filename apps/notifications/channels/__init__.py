"""The channels that deliver notifications outside the site. docs/notifications.md explains how to add one."""

from apps.notifications.channels.base import Channel
from apps.notifications.channels.email import EmailChannel
from apps.notifications.channels.push import PushChannel
from apps.notifications.channels.sms import SmsChannel

CHANNELS: dict[str, Channel] = {channel.name: channel for channel in (PushChannel(), EmailChannel(), SmsChannel())}


def get_configured_channels() -> list[Channel]:
    return [channel for channel in CHANNELS.values() if channel.is_configured()]
