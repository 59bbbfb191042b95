version: 1
apis:
  fines: {spec: fines.yaml, curation: ./includes_itself.yaml}
