"""On the sites that `fit.py --hold-out` leaves out: how far confidence holds, and what learning and extraction cost.

Each folder holds examples.json, with one record a page. Costs are in bare Lexbor parses of the same pages.
"""

import argparse
import gc
import time
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

from selectolax.lexbor import LexborHTMLParser

from training.episodes import Episode, from_examples
from training.recording import comparable
from untemplate import Wrapper
from untemplate.engine.learn.site import learn_wrapper
from untemplate.engine.page.document import parse
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.wrapper import WrapperSpec

BANDS = (0.7, 0.9, 0.97)
ROUNDS = 3


def cpu(read: Callable[[bytes], object], episode: Episode) -> float:
    start = time.process_time()
    for page in episode.pages * ROUNDS:
        read(page.body)
    return (time.process_time() - start) / ROUNDS


def judged(episode: Episode, spec: WrapperSpec) -> Iterator[tuple[float, float]]:
    """For each labelled field of each page that is no seed's: its rule's confidence, and its share of right values."""
    extractor = Extractor(spec)
    for page in (page for page in (*episode.pages, *episode.unseen_pages) if episode.truth.get(page.name)):
        truth = episode.truth[page.name][0]
        for record in extractor.records(parse(page.body), page.name)[:1]:
            for name in record.keys() & truth.keys():
                is_money = episode.fields[name].type == "money"
                wanted = {comparable(value, is_money) for value in truth[name]}
                yield (
                    record[name][0].rule.confidence,
                    fmean(comparable(v.text, is_money) in wanted for v in record[name]),
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=4, help="take every Nth site")
    options, bands = parser.parse_args(), defaultdict(list)
    for folder in options.folders:
        spent: Counter[str] = Counter()
        for episode in [one for one in from_examples(folder, folder.name) if one.case][:: options.every]:
            start = time.process_time()
            spec = learn_wrapper(episode.pages, episode.seeds, episode.fields)
            spent["learn"] += time.process_time() - start
            gc.collect()  # or extraction would pay for what learning left
            spent.update(parse=cpu(LexborHTMLParser, episode), extract=cpu(Wrapper(spec).extract, episode))
            for confidence, right in judged(episode, spec):
                bands[bisect(BANDS, confidence)].append((confidence, right))
        learning, extraction = spent["learn"] / spent["parse"], spent["extract"] / spent["parse"]
        print(f"{folder.name}: learning costs {learning:.0f} parses, and extraction {extraction:.2f}", flush=True)
    for _, found in sorted(bands.items()):
        stated, right = map(fmean, zip(*found, strict=True))
        print(f"{len(found):5} values with a mean confidence of {stated:.3f}: {right:.3f} are right")


if __name__ == "__main__":
    main()
