version: 1
tools:
  task:
    description: A task.
    steps:
      - {id: item, operation: listBooks}
      - {id: each, operation: listBooks, for_each: item.books}
