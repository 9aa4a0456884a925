"""Fault-injection tests of notifications, with real workers and fake providers on loopback."""

import argparse
import contextlib
import pkgutil
import sys
import time

from django.core.management import call_command
from django.db import connection

from feedsite.launcher.role_process import RoleProcess
from feedsite.launcher.services import Broker, FeedShard, Postgres
from tests.support import environment
from tests.support.providers import MailServer, PushService, SmsService

# The scenarios import models, so they are loaded only after Django is set up.
SCENARIOS = {
    "killed_worker": "fan_out:kill_worker_during_fan_out",
    "sms_outage": "outages:fail_sms_provider",
    "idle_queue": "outages:stop_push_worker",
    "digests": "timing:duplicate_digest_jobs",
    "quiet_hours": "timing:restart_during_quiet_hours",
    "relationship_import": "backlog:post_during_relationship_import",
    "celebrity": "fan_out:mention_during_celebrity_fan_out",
    "shedding": "backlog:overload_push_channel",
}
ROLES = ("beat", "feeds-small", "background", "push", "email", "sms")

parser = argparse.ArgumentParser("python -m tests.chaos.notifications", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
parser.add_argument("--outage-seconds", type=int, default=120, help="the duration of each of the two SMS outage phases")
options = parser.parse_args()

with environment.use_data_directory() as data_directory, contextlib.ExitStack() as exit_stack:
    push = exit_stack.enter_context(PushService(data_directory.path))
    smtp = exit_stack.enter_context(MailServer())
    sms = exit_stack.enter_context(SmsService())
    provider_variables = push.environment | smtp.environment | sms.environment
    environment.set_up_django(**provider_variables, FEEDSITE_SMS_PER_DAY="100000", FEEDSITE_LOG_REQUESTS="off")

    for service_class in (Postgres, Broker, FeedShard):
        exit_stack.enter_context(service_class(data_directory))
    exit_stack.callback(connection.close)
    call_command("migrate", verbosity=0)
    workers = {role: exit_stack.enter_context(RoleProcess(data_directory, role)) for role in ROLES}
    from tests.chaos.notifications.context import ScenarioContext

    context = ScenarioContext(data_directory, workers, push, smtp, sms, options.outage_seconds)
    results = []
    for name in options.only:
        print(name, flush=True)
        start_time = time.monotonic()
        results += pkgutil.resolve_name(f"{__package__}.{SCENARIOS[name]}")(context)
        print(f"  finished in {time.monotonic() - start_time:.0f} s", flush=True)
sys.exit(not all(results))
