"""Real processes for a test to start, watch and end."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from pipeline.shops import eventually

PATIENCE = 180  # seconds, for what takes a few on an idle machine


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Program:
    """A Python module, run as a command. Leaving the block ends it and all that it started."""

    def __init__(self, *command, **options):
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-P", "-m", *map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
            start_new_session=True,
            **options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            for process in self.family():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        print(self.said())  # pytest shows it if the test failed
        self.log.close()

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def said(self):
        return Path(self.log.name).read_text(errors="replace")

    def until(self, find):
        """Wait for something that this program should bring about."""

        def look():
            has_ended = self.process.poll() is not None
            found = find()
            assert found or not has_ended, self.said()
            return found

        return eventually(look, PATIENCE)

    def until_listening(self, port):
        def answers():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        self.until(answers)

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole group. Returns the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE)


def die_before_naming(pattern, once=None):
    """Kill -9 this process when a file that it has written is about to get such a name.

    With `once`, the path of a marker, only the first process to get there dies.
    """

    def watch(event, arguments):
        if event == "os.rename" and Path(arguments[1]).match(pattern):
            with suppress(FileExistsError):
                if once:
                    Path(once).touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


@contextmanager
def analyst(warehouse, read_only):
    """Another process with the warehouse open. Yields a function that runs a statement there."""
    script = (
        "import duckdb, sys\n"
        f"db = duckdb.connect(sys.argv[1], read_only={read_only})\n"
        "for sql in sys.stdin: print(db.execute(sql).fetchall(), flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, warehouse], **pipes) as process:

        def ask(sql):
            print(sql, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask
