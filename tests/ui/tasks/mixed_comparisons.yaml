version: 1
tools:
  task:
    description: A task.
    steps:
      - id: page
        operation: listBooks
        require: {that: page.books | length > 0 == true}
