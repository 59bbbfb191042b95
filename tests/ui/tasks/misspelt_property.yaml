version: 1
tools:
  task:
    description: A task.
    steps:
      - id: books
        operation: addBook
        arguments: {title: Emma, shelf: {rooom: east}}
