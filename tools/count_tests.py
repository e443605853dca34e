"""Count the cases in Meson's test log, looking inside each Check suite and pytest run."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CHECK_TOTALS = re.compile(r"^\d+%: Checks: (\d+), Failures: (\d+), Errors: (\d+)", re.MULTILINE)
PYTEST_TOTALS = re.compile(r"^=* ?(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s", re.MULTILINE)
PYTEST_SKIP = re.compile(r"^SKIPPED .*", re.MULTILINE)
PYTEST_WORDS = {"passed": "passed", "skipped": "skipped"} | dict.fromkeys(
    ("failed", "error", "errors"), "failed"
)


def count_cases(result: str, output: str) -> Counter[str]:
    """Count one Meson test. A program that prints no totals is one case."""
    if result == "SKIP":
        return Counter(skipped=1)
    counts: Counter[str] = Counter()
    for checks, failures, errors in CHECK_TOTALS.findall(output):
        failed = int(failures) + int(errors)
        counts.update(passed=int(checks) - failed, failed=failed)
    for totals in PYTEST_TOTALS.findall(output)[-1:]:
        for number, word in re.findall(r"(\d+) (\w+)", totals):
            if word in PYTEST_WORDS:
                counts[PYTEST_WORDS[word]] += int(number)
    if result != "OK":
        counts["failed"] = max(counts["failed"], 1)  # a crash can follow clean totals
    return counts if counts.total() else Counter(passed=1)


def main() -> int:
    counts: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text().splitlines():
        test = json.loads(line)
        output = test.get("stdout", "")
        counts += count_cases(test["result"], output)
        for skip in PYTEST_SKIP.findall(output):
            print(skip)
        if test["result"] == "SKIP":
            print(f"SKIPPED {test['name']}: {output.strip()}")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
