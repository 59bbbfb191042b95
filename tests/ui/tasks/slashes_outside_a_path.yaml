version: 1
tools:
  task:
    description: A task.
    steps:
      - id: books
        operation: listBooks
        slashes: [author]
