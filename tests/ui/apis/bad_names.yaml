version: 1
apis:
  Fines: {spec: fines.yaml}
  library: {spec: fines.yaml}
  mcp: {spec: fines.yaml}
