about: On SQLite, a column declared as string keeps its zeros, and a decimal that it rounds is named on every build.
engine: sqlite
oracle: false   # dbt alters both values without a word
files:
  seeds/places.csv: "zip,amount\n00731,12345678901234567.89\n"
  seeds/places.yml: "seeds: [{name: places, config: {column_types: {zip: string, amount: 'decimal(20,2)'}}}]"
steps:
  - run: build
    expect: {exit: 0, says: [is rounded to fit], queries: {select zip from places: [["00731"]]}}
  - run: build
    expect: {exit: 0, says: [is rounded to fit], reused: [places]}
