"""Disguised pairs with many edits at once: is the map true, and is any layer blamed that agrees?

python tools/map_campaign.py runs/maps.jsonl --pairs 5000 --data ../shared

Run it again to resume. With `--data`, every other pair starts from a published robot.
With `--few`, one to four attributes are edited instead, and the map must show just those.
"""

from collections import Counter
from functools import partial

import published
from soundness import few_edits, logs, many_edits


def main():
    parser = logs.arguments(__doc__, 5000)
    parser.add_argument("--few", action="store_true")
    options = parser.parse_args()
    robots = published.for_campaigns(options.data)
    case = few_edits.case if options.few else many_edits.case
    found = logs.results(partial(case, robots=robots), options)
    for seed, row in found.items():
        if row.get("outcome") not in ("true", "twin") or row["blamed"]:
            print(seed, *(value for key, value in row.items() if key != "seed"))
    for sort in ("published", "random", None):
        rows = [row for row in found.values() if row.get("robot") == sort]
        print(sort or "errors", len(rows), dict(Counter(row.get("outcome") for row in rows)))
    print("pairs with a layer wrongly blamed:", sum(bool(r.get("blamed")) for r in found.values()))


if __name__ == "__main__":
    main()
