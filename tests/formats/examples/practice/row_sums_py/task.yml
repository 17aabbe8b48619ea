lang: py
description: Sums each row.
files:
  - {name: submission.py, source: "@SUBMISSION@"}
  - {name: reference.py, source: reference.py}
tests:
  - {rows: 3, seed: 1}
benchmarks:
  - {rows: 8, seed: 2}
