version: 1
apis:
  library: {spec: library.yaml, curation: $CASE}
