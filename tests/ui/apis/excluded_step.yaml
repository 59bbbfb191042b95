version: 1
apis:
  fines: {spec: fines.yaml, curation: strict.yaml}
tools:
  both:
    description: Get a book and a fine.
    steps:
      - {id: book, operation: getBook, arguments: {isbn: "1"}}
      - {id: fine, api: fines, operation: getFine}
