about: On SQLite too, a seed with a title, semicolons, decimal commas, codes and long numbers loads every value as written.
engine: sqlite
oracle: false   # dbt makes one column of this file
files:
  seeds/ledger.csv: |
    Ledger for March;;;;
    ;;;;
    code;amount;balance;settled;booked_at
    007;1.234,5;1234567890123456,789;TRUE;2024-03-01T10:00:00+02:00
    010;3;0,125;false;2024-03-01T10:00:00Z
steps:
  - run: seed
    expect:
      exit: 0
      says: [ledger.csv, leading zeros, UTC]
      queries:
        select * from ledger order by code:
          - ["007", 1234.5, "1234567890123456.789", 1, "2024-03-01 08:00:00"]
          - ["010", 3, "0.125", 0, "2024-03-01 10:00:00"]
