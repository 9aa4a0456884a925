"""Checks docker-compose.yml without a Docker engine. It is slow, so it runs only when named to `bin/test`.

Compose resolves the file, and each service's own command, environment and health check then run as plain processes.
Only addresses and paths change. Postgres is the launcher's server with the file's options, not the image's entry point.
"""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from django.conf import settings

from feedsite.launcher import binaries
from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.process import Process, find_free_port
from feedsite.launcher.roles import ROLES
from feedsite.launcher.services import Postgres
from tests.support.live_site import LiveApiClient
from tests.support.polling import wait_until

REDIS_SERVICES = ["broker", "feeds-1", "feeds-2"]


def resolve_compose_config(**variables):
    program = binaries.install_package("docker-compose", 5) / "docker-compose"
    command = [program, "--env-file", os.devnull, "config", "--format=json"]
    return subprocess.run(command, cwd=settings.BASE_DIR, env=variables, capture_output=True, text=True)


@pytest.fixture
def site_directory(tmp_path):
    site_directory = DataDirectory(tmp_path)
    site_directory.create()
    yield site_directory
    site_directory.remove()


@pytest.fixture
def services(site_directory):
    result = resolve_compose_config(
        STORE_PASSWORD=site_directory.service_password, FEEDSITE_URL="https://social.example"
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_password_has_no_default():
    result = resolve_compose_config()

    assert result.returncode != 0
    assert "STORE_PASSWORD" in result.stderr


def test_every_role_has_a_service_and_only_web_and_flower_are_published(services):
    assert {name for name, service in services.items() if service["command"][:2] == ["feedsite", "run"]} == set(ROLES)
    published = {(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])}
    assert published == {("web", "127.0.0.1"), ("flower", "127.0.0.1")}


def test_image_versions_match_the_project(services):
    dockerfile = (settings.BASE_DIR / "Dockerfile").read_text()
    python_version = (settings.BASE_DIR / ".python-version").read_text().strip()

    assert dockerfile.startswith(f"FROM python:{python_version}-")
    [client_version] = re.findall(r"postgresql-client-(\d+)", dockerfile)
    assert services["postgres"]["image"] == f"postgres:{client_version}"
    assert {services[name]["image"] for name in REDIS_SERVICES} == {f"redis:{binaries.DEFAULT_REDIS_VERSION}"}


def test_services_deliver_a_post_to_a_follower(services, site_directory):
    ports = {name: find_free_port() for name in ["postgres", *REDIS_SERVICES, "web", "flower"]}
    # The image's `feedsite` command, whether or not the project is installed here.
    script = site_directory.runtime / "feedsite"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(settings.BASE_DIR / "manage.py")])} "$@"\n')
    script.chmod(0o700)
    programs = [
        site_directory.runtime,
        Path(sys.executable).parent,
        binaries.find_redis_server().parent,
        binaries.find_postgres_directory(),
    ]

    def localize_addresses(name, text):
        for service_name in ["postgres", *REDIS_SERVICES]:
            text = text.replace(
                f"@{service_name}:{5432 if service_name == 'postgres' else 6379}", f"@127.0.0.1:{ports[service_name]}"
            )
        return text.replace("/tmp/ready", str(site_directory.runtime / f"{name}.ready")).replace("$$", "$")

    def build_environment(name):
        return {key: localize_addresses(name, value) for key, value in services[name]["environment"].items()} | {
            "PATH": os.pathsep.join(map(str, [*programs, os.defpath])),
            "PGPORT": str(ports["postgres"]),
            "FEEDSITE_DATA_DIR": str(site_directory.path),
            "FEEDSITE_BIND": "127.0.0.1",
            "FEEDSITE_PORT": str(ports["web"]),
            "FEEDSITE_FLOWER_BIND": "127.0.0.1",
            "FEEDSITE_FLOWER_PORT": str(ports["flower"]),
            "FEEDSITE_TRUSTED_PROXIES": "127.0.0.1",
            "FEEDSITE_RATE_LIMITS": "on",
            "FEEDSITE_FANOUT_PAGE_SIZE": "1",
        }

    def build_process(name, *extra):
        command = [localize_addresses(name, argument) for argument in services[name]["command"]]
        return Process(site_directory, name, [*command, *extra], build_environment(name))

    def is_healthy(name):
        kind, *arguments = [localize_addresses(name, argument) for argument in services[name]["healthcheck"]["test"]]
        if name in REDIS_SERVICES:
            arguments = [arguments[0].replace("redis-cli", f"redis-cli -p {ports[name]}")]
        command = ["sh", "-c", *arguments] if kind == "CMD-SHELL" else arguments
        return subprocess.run(command, env=build_environment(name), capture_output=True).returncode == 0

    def run_command(*command):
        return subprocess.run(
            command, env=build_environment("migrate"), stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    services_with_health_check = [name for name, service in services.items() if "healthcheck" in service]
    assert not any(map(is_healthy, services_with_health_check))
    with contextlib.ExitStack() as exit_stack:
        options = dict(argument.split("=") for argument in services["postgres"]["command"] if "=" in argument)
        exit_stack.enter_context(Postgres(site_directory, port=ports["postgres"], settings=options))
        for name in REDIS_SERVICES:
            exit_stack.enter_context(build_process(name, "--port", str(ports[name]), "--bind", "127.0.0.1"))
        wait_until(lambda: all(map(is_healthy, services["migrate"]["depends_on"])))
        run_command(*services["migrate"]["command"])
        for role in ROLES:
            exit_stack.enter_context(build_process(role))
        wait_until(lambda: all(map(is_healthy, services_with_health_check)), timeout_seconds=180)

        site = f"http://127.0.0.1:{ports['web']}"
        assert requests.get(site, allow_redirects=False).headers["Location"] == "https://social.example/"
        (site_directory.path / "graph.txt").write_text("cleo ann\ndan ann\nbob ann\n")
        run_command("feedsite", "import_graph", site_directory.path / "graph.txt")
        proxy = {"Host": "social.example", "X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.9"}
        ann, bob = (
            LiveApiClient(site, token, proxy) for token in run_command("feedsite", "token", "ann", "bob").split()
        )
        assert bob.get_home_ids() == []
        response = ann.publish_post("Hello from the containers' commands")
        wait_until(lambda: bob.get_home_ids() == [response.json()["id"]])

        # The request, logged with the client's address, and the end of its fan-out share one correlation id.
        def read_log_lines(*names):
            text = "".join((site_directory.logs / f"{name}.log").read_text() for name in names)
            return [json.loads(line) for line in text.splitlines() if response.headers["X-Correlation-ID"] in line]

        assert [line["client"] for line in read_log_lines("web") if line["event"] == "request"] == ["203.0.113.9"]
        (finished,) = wait_until(lambda: read_log_lines("feeds-small", "feeds-large"))
        assert (finished["event"], str(finished["post_id"])) == ("fan-out finished", response.json()["id"])

        # Rate limits apply per client address, not per proxy.
        def get_remaining_requests(address):
            headers = proxy | {"X-Forwarded-For": address}
            return int(requests.get(f"{site}/api/v2/search?q=ann", headers=headers).headers["X-RateLimit-Remaining"])

        first, repeated, other = map(get_remaining_requests, ["203.0.113.1", "203.0.113.1", "203.0.113.2"])
        assert repeated < first == other

        run_command("feedsite", "check", "--deploy", "--fail-level=WARNING")
