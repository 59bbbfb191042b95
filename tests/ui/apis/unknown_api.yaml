version: 1
apis:
  fines: {spec: fines.yaml}
tools:
  fine: {api: fine, operation: getFine}
  book: {api: fines, operation: getBook}
