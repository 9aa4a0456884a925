import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from apps.accounts.models import Account
from feedsite.environment import get_flower_url, get_site_url
from feedsite.launcher import foreground, preflight, private_services
from feedsite.launcher.process import find_free_port
from feedsite.launcher.role_process import FEEDSITE_COMMAND, RoleProcess, WebProcess, get_command_environment
from feedsite.launcher.roles import WORKER_ROLES
from feedsite.launcher.supervision import Supervisor


class Command(BaseCommand):
    help = "Run the whole site: web, workers, beat, Flower and every data service that has no URL set."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=settings.WEB_PORT, help="the site's port (%(default)s)")
        parser.add_argument("--demo", action="store_true", help="add demo accounts and posts")
        parser.add_argument("--no-workers", action="store_true", help="do not start the workers and beat")

    def handle(self, *, port: int, demo: bool, no_workers: bool, **options: Any) -> None:
        if not 0 < port < 2**16:
            raise CommandError(f"--port must be from 1 to 65535, not {port}.")
        for signal_number in foreground.STOP_SIGNALS:
            signal.signal(signal_number, signal.default_int_handler)
        data_directory = settings.DATA_DIRECTORY
        lock_descriptor = data_directory.acquire_lock()
        require_site_port(port)
        os.environ.update(FEEDSITE_PORT=str(port), FEEDSITE_FLOWER_PORT=str(choose_flower_port(port)))
        data_directory.save_environment()

        workers = [] if no_workers else build_worker_processes()
        servers = [WebProcess(data_directory, port), RoleProcess(data_directory, "flower")]
        self.stdout.write(f"Starting Feedsite with its data in {data_directory.path}")
        self.stdout.flush()
        try:
            services = private_services.prepare_services()
            with Supervisor(data_directory, services=services, roles=[*servers, *workers]) as supervisor:
                supervisor.start_processes(services)
                preflight.require_data_services()
                call_command("migrate", verbosity=0, interactive=False)
                admin_login = ensure_admin()
                connection.close()
                if demo:
                    # The web server starts last, so that the first request finds the demo data.
                    with create_demo_concurrently():
                        supervisor.start_processes(workers)
                # Check again, because granian would share the port with another site that has bound it meanwhile.
                require_site_port(port)
                supervisor.start_processes(servers if demo else [*servers, *workers])
                self.stdout.write(format_summary(admin_login))
                foreground.exec_foreground_script(supervisor.pid or 0, lock_descriptor)
        except KeyboardInterrupt:
            self.stdout.write("Stopped.")


def build_worker_processes() -> list[RoleProcess]:
    """Return the workers and beat."""
    roles = {role: RoleProcess(settings.DATA_DIRECTORY, role) for role in [*WORKER_ROLES, "beat"]}
    if not settings.SMS_URL:
        # Its queues hold only jobs from when SMS was configured, which do not need a process of their own.
        del roles["sms"]
        roles["push"].command.append("--also=sms")
    return list(roles.values())


def require_site_port(port: int) -> None:
    preflight.require_free_port(settings.WEB_BIND, port, hint="Choose another with --port.")


def choose_flower_port(site_port: int) -> int:
    """Several sites on one machine cannot all use Flower's default port."""
    if os.environ.get("FEEDSITE_FLOWER_PORT"):
        preflight.require_free_port(settings.FLOWER_BIND, settings.FLOWER_PORT, hint="Change FEEDSITE_FLOWER_PORT.")
    elif site_port != 8000 or not preflight.is_port_free(settings.FLOWER_BIND, settings.FLOWER_PORT):
        return find_free_port()
    return settings.FLOWER_PORT


def ensure_admin() -> str:
    """Create a superuser if there is none, and return the login to print."""
    password = settings.DATA_DIRECTORY.get_key("admin")
    admin = Account.objects.filter(username__iexact="admin").first()
    if admin is None and not Account.objects.filter(is_superuser=True).exists():
        admin = Account.objects.create_superuser(username="admin", email="", password=password)
    if admin and admin.is_superuser and admin.check_password(password):
        return f"admin / {password}"
    return "your own (`feedsite createsuperuser` adds one)"


@contextmanager
def create_demo_concurrently() -> Iterator[None]:
    """Run `feedsite demo` while the block runs, and wait for it afterwards."""
    environment = os.environ | get_command_environment(settings.DATA_DIRECTORY)
    with subprocess.Popen([*FEEDSITE_COMMAND, "demo"], env=environment) as demo:
        try:
            yield
            if demo.wait():
                raise CommandError("`feedsite demo` failed.")
        finally:
            demo.kill()


def format_summary(admin_login: str) -> str:
    # The settings of this process were read before the ports were chosen.
    site_url, flower_url = get_site_url(), get_flower_url()
    lines = [
        f"Feedsite is running at {site_url}",
        f"  Admin   {site_url}/admin/  login: {admin_login}",
        f"  Flower  {flower_url}  login: admin / {settings.FLOWER_PASSWORD}",
        f"  Logs    {settings.DATA_DIRECTORY.logs}",
    ]
    if not settings.SENDS_MAIL:
        lines.append(f"  Mail    {settings.DATA_DIRECTORY.mail} (set FEEDSITE_EMAIL_URL to send it)")
    return "\n".join(["", *lines, "Press Ctrl-C to stop."])
