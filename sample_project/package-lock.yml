packages:
  - local: packages/measures
    name: measures
sha1_hash: d113fa10c7196d4bba7d66c5c7f4558c785a0a32
