"""What the child processes of test_faults do. They have to be able to import it."""

import os
import resource
import signal
import sys

from operations.processes import die_before_naming

from untemplate.cli import main
from untemplate.flows import workers
from untemplate.tasks.extract.shards import read_shard


def run_until_killed(shops, stage, pattern):
    armed = []

    def arm(progress):
        if progress.stage == stage and not armed:
            armed.append(die_before_naming(pattern))

    shops.run(progress=arm)


def prune_until_killed(shops):
    die_before_naming("index.parquet")
    main(["prune", "--out", str(shops.out)])


def read_shard_or_die(marker, reader, shard):
    die_before_naming("cache/*.parquet", once=marker)
    return read_shard(reader, shard)


def keep_the_pool_busy(started):
    workers.compute(True, touch_and_hang, started)


def touch_and_hang(started):
    started.write_text(str(os.getpid()))
    signal.pause()


def run_within_quota(shops, size, log):
    sys.stderr = log.open("w")
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    sys.exit(main(["run", str(shops.project), "--out", str(shops.out)]))


def run_and_tell(shops, waiting):
    sys.exit(shops.run(progress=lambda progress: progress.stage == "wait" and waiting.touch()).exit_status)
