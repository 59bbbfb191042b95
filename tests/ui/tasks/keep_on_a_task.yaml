version: 1
tools:
  task:
    description: A task.
    keep: all
    steps: [{id: books, operation: listBooks}]
