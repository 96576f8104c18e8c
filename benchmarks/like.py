"""Counts each set's kinds from clicks on just one of its photos, as the option `like` does.

python -m benchmarks.like DATA [--weights W]

The marked photo is the first of those that have the most kinds. It is left out of the score.
"""

import argparse
from itertools import groupby
from pathlib import Path

from gcasun import Counter, CountOptions
from gcasun.evaluation.matching import kind_errors
from gcasun.evaluation.predictions import drawn_examples
from gcasun.labels.readers import read_labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="sets whose labels have classes")
    parser.add_argument("--weights")
    asked = parser.parse_args()
    counter = Counter.load(asked.weights)
    images = [one for data in asked.data for one in read_labels(data, all_classes=True).images]
    for name, group in groupby(images, lambda one: one.kind):
        others = list(group)
        marked = max(others, key=lambda one: len(set(one.classes)))
        others = [one for one in others if one is not marked]
        options = CountOptions.parse({"examples": drawn_examples(marked, 1, clicks=True)})
        guide = counter.study(marked.path, options)
        wrong = sum(
            kind_errors(counter.count_with(one.path, options, guide), one, named=True)
            for one in others
        )
        print(f"{name}: kind error {wrong / sum(one.count for one in others):.1%}", flush=True)


if __name__ == "__main__":
    main()
