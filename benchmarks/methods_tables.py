"""The comparison tables of docs/methods.md, from the installed `assayd`.

python -m benchmarks.methods_tables tenfold|thirds SET.csv... [--method=NAME]...
"""

import sys
from pathlib import Path

from tests import materials

# Each protocol screens as its paper does.
SCREENINGS = {"tenfold": ("distance", "none"), "thirds": ("none",)}


def main(protocol: str, *words: str) -> None:
    sets = [word for word in words if not word.startswith("--")]
    screenings = SCREENINGS[protocol]
    options = [word for each in screenings for word in ("--screening", each)]
    options += [word for word in words if word not in sets]
    rows: dict[str, list[str]] = {}
    for path in sets:
        (found,) = materials.run_json("evaluate", path, "--protocol", protocol, *options)
        last = {each["method"]: each["accuracy"] for each in found["performances"]}
        for each in found["performances"][: len(last)]:
            low, high = (100 * end for end in each["interval"])
            if protocol == "thirds":
                cell = f"{100 * each['mean']:.1f} ± {100 * each['deviation']:.1f}"
            else:
                cell = f"{100 * each['accuracy']:.1f} / {100 * last[each['method']]:.1f}"
            rows.setdefault(f"`{each['method']}`", []).append(f"{cell} ({low:.0f}-{high:.0f})")
        anova = found["anova"][screenings[0]]
        rows.setdefault("ANOVA", []).append(f"F = {anova['f']:.1f}, p = {anova['p']:.1g}")
    print("| method |", " | ".join(Path(path).stem for path in sets), "|")
    print("| --- " * (len(sets) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
