version: 1
apis:
  fines: {spec: fines.yaml}
tools:
  fines_get_fine: {operation: getBook}
