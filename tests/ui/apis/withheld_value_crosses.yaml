version: 1
apis:
  fines: {spec: fines.yaml}
tools:
  both:
    description: Get a fine and a book.
    steps:
      - {id: fine, api: fines, operation: getFine}
      - {id: again, api: fines, operation: getFine, arguments: {note: "{{ fine.client_secret }}"}}
      - {id: book, operation: getBook, arguments: {isbn: "{{ fine.client_secret }}"}}
    output: {id: "{{ fine.idd }}"}
