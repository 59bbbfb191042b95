version: 1
tools:
  book: {operation: getBook, error_when: "{{ reply.title }} == {{ reply.isbn }}"}
