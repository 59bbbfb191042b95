version: 1
apis:
  fines: {spec: fines.yaml, curation: nested.yaml}
