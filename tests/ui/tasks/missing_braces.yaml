version: 1
tools:
  task:
    description: A task.
    input: {isbn: {type: string}}
    steps:
      - id: book
        operation: getBook
        arguments: {isbn: input.isbn}
