version: 1
tools:
  task:
    description: A task.
    steps:
      - {id: input, operation: listBooks}
