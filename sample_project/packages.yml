packages:
  - local: packages/measures
