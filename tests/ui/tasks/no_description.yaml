version: 1
tools:
  task:
    steps: [{id: books, operation: listBooks}]
