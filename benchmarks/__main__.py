"""``python -m benchmarks [PART]...`` prints each part's measurements, and fails if one misses its target."""

import importlib
import os
import platform
import sys

PARTS = ["selection", "proxy", "privilege", "audit", "replay", "book"]

print(f"{platform.platform(terse=True)}, Python {platform.python_version()}, {os.cpu_count()} cores")
missed = False
for part in sys.argv[1:] or PARTS:
    print(f"\n{part}\n\n| Measurement | Base | Other | Other / base | Target |\n|---|---|---|---|---|")
    for row in importlib.import_module(f"benchmarks.{part}").measure():
        ratio = row.other / row.ours
        met = (row.at_least or 0) <= ratio <= (row.at_most or ratio)
        target = f"≥ {row.at_least}" if row.at_least else f"≤ {row.at_most}" if row.at_most else ""
        missed |= not met
        print(
            f"| {row.what} | {row.ours:.3g} {row.unit} | {row.other:.3g} {row.unit} | {ratio:,.2f} "
            f"| {target}{'' if met else ' MISSED'} |"
        )
sys.exit(missed)
