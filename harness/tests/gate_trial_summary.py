"""Prints the figures of scripts/gate-trial from its folder of results."""

import json
import statistics
import sys
from pathlib import Path


def summary(values: list[float], unit: str) -> str:
    return f"{statistics.median(values):.1f}{unit} ({min(values):.1f} to {max(values):.1f})"


for kind, title in (("same", "A build against itself"), ("slowed", "A planted slowdown")):
    gates = [json.loads(path.read_text()) for path in Path(sys.argv[1]).glob(f"{kind}-*.json")]
    if not gates:
        continue
    cases = [(case, case["algorithm"] == gate["tag"]) for gate in gates for case in gate["cases"]]
    planted = [case for case, slowed in cases if slowed and case["ratio"]]
    alarms = sum(
        any(case["verdict"] == "regression" and case["algorithm"] != gate["tag"] for case in gate["cases"])
        for gate in gates
    )
    print(f"{title}: {len(gates)} gates")
    print(f"  gates with a false alarm   {alarms}")
    print(f"  inconclusive gates         {sum(gate['verdict'] == 'inconclusive' for gate in gates)}")
    if planted:
        caught = sum(case["verdict"] == "regression" for case in planted)
        print(f"  slowdowns caught           {caught} of {len(planted)}")
        print(f"  slowdown as measured       {summary([100 * (c['ratio'] - 1) for c in planted], '%')}")
    print(f"  time per gate              {summary([gate['seconds'] for gate in gates], ' s')}")
