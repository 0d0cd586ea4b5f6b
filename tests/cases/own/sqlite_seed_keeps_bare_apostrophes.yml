about: Only DuckDB takes a cell of two apostrophes for null. Elsewhere it is text, as in dbt.
engine: sqlite
files:
  seeds/marks.csv: "id,mark\n1,''\n2,x\n"
steps:
  - run: seed
