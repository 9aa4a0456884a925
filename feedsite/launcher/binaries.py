"""Finds the Postgres and Redis programs on the machine, or installs them from conda-forge."""

import asyncio
import functools
import glob
import os
import pwd
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from feedsite.launcher import LauncherError

# Django's requirement. cluster_upgrade.py upgrades a private cluster that is older.
MIN_POSTGRES_VERSION = 15
MIN_REDIS_VERSION = 7
# Installed from conda-forge if the machine has no supported version.
DEFAULT_POSTGRES_VERSION = 18
DEFAULT_REDIS_VERSION = 8
# Debian, Red Hat and Homebrew install the Postgres server outside the PATH.
POSTGRES_BIN_PATTERNS = ["/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql@*/bin"]
# Some systems package these separately from the server.
POSTGRES_TOOLS = ["initdb", "pg_dump", "pg_dumpall", "psql"]


@functools.cache
def find_postgres_directory(version: int | None = None, *, min_version: int = MIN_POSTGRES_VERSION) -> Path:
    """Return the bin directory of that major `version` or, without one, of the first with at least `min_version`."""
    directories = [
        *os.get_exec_path(),
        *(directory for pattern in POSTGRES_BIN_PATTERNS for directory in sorted(glob.glob(pattern), reverse=True)),
    ]
    for directory in directories:
        server = Path(directory, "postgres")
        if not os.access(server, os.X_OK):
            continue
        server = server.resolve()
        server_version = get_major_version(server, **get_postgres_user_options())
        is_match = server_version == version if version else server_version >= min_version
        if is_match and all((server.parent / tool).exists() for tool in POSTGRES_TOOLS):
            return server.parent
    return install_package("postgresql", version or max(min_version, DEFAULT_POSTGRES_VERSION))


def find_postgres_client(name: str, version: int) -> Path:
    """Return pg_dump or psql of that major `version`. A machine with a remote database may have no server program."""
    program = shutil.which(name)
    if program and get_major_version(Path(program)) == version:
        return Path(program)
    return find_postgres_directory(version) / name


@functools.cache
def find_redis_server() -> Path:
    program = shutil.which("redis-server")
    if program and get_major_version(Path(program)) >= MIN_REDIS_VERSION:
        return Path(program)
    return install_package("redis-server", DEFAULT_REDIS_VERSION) / "redis-server"


def get_postgres_user() -> str | None:
    """Postgres does not run as root, so under root return the user to run it as. Otherwise return None."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres").pw_name
    except KeyError:
        return "nobody"


def get_postgres_user_options() -> dict[str, Any]:
    """Return the keyword arguments that make `subprocess` run a program as the Postgres user."""
    if user := get_postgres_user():
        return {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": [], "cwd": "/"}
    return {}


def get_major_version(program: Path, **subprocess_options: Any) -> int:
    """Return 0 if `program` cannot be run."""
    try:
        output = subprocess.run([program, "--version"], capture_output=True, text=True, **subprocess_options).stdout
    except OSError:
        return 0
    match = re.search(r"\d+", output)
    return int(match[0]) if match else 0


def install_package(package: str, version: int) -> Path:
    """Install that major `version` from conda-forge, unless it is cached, and return its bin directory."""
    # The Postgres user cannot read root's own cache directory.
    cache = platformdirs.site_cache_path("feedsite") if os.geteuid() == 0 else platformdirs.user_cache_path("feedsite")
    prefix = cache / f"{package}-{version}"
    marker_file = prefix / "installed"
    if marker_file.exists():
        return prefix / "bin"
    previous_umask = os.umask(0o022)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "install.lock"):
            if not marker_file.exists():
                print(f"Installing {package} {version} from conda-forge into {prefix}", file=sys.stderr)
                asyncio.run(_install_requirement(f"{package} {version}.*", prefix))
                marker_file.touch()
    # py-rattler's exceptions have no common base class.
    except Exception as error:
        reason = " ".join(str(error).split())
        raise LauncherError(f"{package} {version} is not installed, and installing it failed: {reason}") from error
    finally:
        os.umask(previous_umask)
    return prefix / "bin"


async def _install_requirement(requirement: str, prefix: Path) -> None:
    import rattler

    packages = await rattler.solve(["conda-forge"], [requirement], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, cache_dir=prefix.parent / "packages", show_progress=False)
