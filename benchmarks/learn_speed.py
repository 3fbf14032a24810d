"""What learning and extraction cost, in bare Lexbor parses of the same pages. Each folder holds examples.json."""

import argparse
import gc
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from training.episodes import Episode, from_examples
from untemplate import Wrapper
from untemplate.engine.learn import learn_wrapper

ROUNDS = 3


def cpu(read: Callable[[bytes], object], episode: Episode) -> float:
    start = time.process_time()
    for page in episode.pages * ROUNDS:
        read(page.body)
    return (time.process_time() - start) / ROUNDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=4, help="take every Nth site")
    options = parser.parse_args()
    for folder in options.folders:
        spent: Counter[str] = Counter()
        for episode in [own for own in from_examples(folder) if own.case][:: options.every]:
            start = time.process_time()
            spec = learn_wrapper(episode.pages, episode.seeds, episode.fields)
            spent["learn"] += time.process_time() - start
            gc.collect()  # or extraction would pay for what learning left
            spent.update(parse=cpu(LexborHTMLParser, episode), extract=cpu(Wrapper(spec).extract, episode))
        learning, extraction = spent["learn"] / spent["parse"], spent["extract"] / spent["parse"]
        print(f"{folder.name}: learning costs {learning:.0f} parses, and extraction {extraction:.2f}", flush=True)


if __name__ == "__main__":
    main()
