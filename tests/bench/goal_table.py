"""Records the benchmarks' goals in a file, and prints that file as one table."""

import os
import sys
from collections import defaultdict
from pathlib import Path


def record_goal(name, case, measured, relation, bound):
    if path := os.environ.get("ROADLENS_GOALS"):
        with open(path, "a") as goals:
            print("goal", name, case, f"{measured:.3f}", relation, bound, sep="\t", file=goals)


def table(text):
    cases = defaultdict(list)
    for line in text.splitlines():
        _, name, case, measured, relation, bound = line.split("\t")
        met = float(measured) >= float(bound)
        if relation == "at most":
            met = float(measured) <= float(bound)
        cases[name, f"{relation} {float(bound):g}"].append((case, float(measured), met))
    rows = ["| Ratio | Goal | Measured |", "|---|---|---|"]
    for (name, goal), results in cases.items():
        cells = [f"{case} {value:.2f}{'' if met else ' MISSED'}" for case, value, met in results]
        rows.append(f"| {name} | {goal} | {'; '.join(cells)} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(f"\n{table(Path(sys.argv[1]).read_text())}")
