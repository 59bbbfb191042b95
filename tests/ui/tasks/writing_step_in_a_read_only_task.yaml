version: 1
tools:
  task:
    description: A task.
    read_only: true
    steps:
      - {id: books, operation: listBooks, read_only: false}
