version: 1
apis:
  fines: {spec: fine.yaml, curation: rules.yaml}
  remote: {spec: "https://fines.example.com/openapi.yaml"}
  bare: {}
