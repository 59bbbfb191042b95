version: 1
tools:
  task:
    description: A task.
    steps:
      - id: books
        operation: listBooks
        poll: {until: books.next, timeout: 10m}
