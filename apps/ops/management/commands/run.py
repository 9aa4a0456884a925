from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from feedsite.launcher import roles
from feedsite.launcher import roles as stack_roles


class Command(BaseCommand):
    help = "Run one of the site's processes in the foreground."
    # The system checks import every view, which would only waste a worker's memory.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", choices=roles.ROLES)
        parser.add_argument("--name", help="distinguishes the workers of one role on one host")
        parser.add_argument(
            "--also",
            action="append",
            default=[],
            choices=stack_roles.WORKER_ROLES,
            help="also consume this role's queues",
        )
        parser.add_argument("--ready-file", type=Path, help="created once ready; a worker touches it on each heartbeat")

    def handle(self, *, role: str, name: str | None, also: list[str], ready_file: Path | None, **options: Any) -> None:
        if also and role not in stack_roles.WORKER_ROLES:
            raise CommandError(f"--also is for workers, and {role} is not one.")
        stack_roles.run_role(role, name=name or role, extra_roles=also, ready_file=ready_file)
