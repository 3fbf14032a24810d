"""Throwaway PostgreSQL and MariaDB servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import OperationalError

# Every character that means something in a URL.
PASSWORD = "s3cr@t:/?#%40 pw"
STARTUP_SECONDS = 120
# Neither server runs as root.
OWNER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def find_program(name):
    """Debian keeps these off an ordinary user's PATH."""
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])]
    return shutil.which(name, path=os.pathsep.join(folders))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def engine_for(url, **options):
    drivers = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql", "sqlite": "sqlite"}
    return create_engine(url.set(drivername=drivers[url.drivername]), poolclass=NullPool, **options)


@contextmanager
def postgresql(*settings):
    """The URL of its superuser."""
    with _folder() as folder:
        (folder / "password").write_text(PASSWORD)
        access = ["--username=boss", "--pwfile=password", "--auth=password"]
        _prepare(folder, "initdb", "data", *access, "--encoding=UTF8", "--locale=C", "--no-sync")
        url = URL.create("postgresql", "boss", PASSWORD, "127.0.0.1", free_port(), "postgres")
        options = ["-D", "data", "-h", url.host, "-p", str(url.port), "-k", "", *settings]
        with _serving(folder, url, signal.SIGINT, "postgres", *options):
            yield url


@contextmanager
def mariadb():
    """The URL of its superuser. Its defaults are an old server's: Latin-1, and no strict mode."""
    with _folder() as folder:
        small = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        _prepare(folder, "mariadb-install-db", *small, "--skip-test-db", "--skip-name-resolve")
        account = f"GRANT ALL ON *.* TO boss@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        (folder / "account.sql").write_text(account)
        # The driver would otherwise load the system's certificates for each connection.
        url = URL.create("mysql", "boss", PASSWORD, "127.0.0.1", free_port(), "mysql", {"ssl_disabled": "true"})
        options = [f"--bind-address={url.host}", f"--port={url.port}", f"--socket={folder}/socket"]
        options += [f"--init-file={folder}/account.sql", "--skip-name-resolve", "--character-set-server=latin1"]
        with _serving(folder, url, signal.SIGTERM, "mariadbd", *small, *options, "--sql-mode="):
            yield url


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="untemplate-database-", dir="/tmp") as name:
        if OWNER:
            shutil.chown(name, OWNER["user"])
        yield Path(name)


def _prepare(folder, program, *arguments):
    done = subprocess.run([find_program(program), *arguments], cwd=folder, capture_output=True, text=True, **OWNER)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def _serving(folder, url, stop, program, *arguments):
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([find_program(program), *arguments], cwd=folder, stdout=log, stderr=log, **OWNER)
    try:
        deadline = time.monotonic() + STARTUP_SECONDS
        while not _answers(url):
            assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        yield
    finally:
        server.send_signal(stop)
        server.wait()


def _answers(url):
    try:
        engine_for(url).connect().close()
    except OperationalError:
        return False
    return True
