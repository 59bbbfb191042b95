version: 1
tools:
  task:
    description: A task.
    steps:
      - {id: added, operation: addBook, arguments: {title: Emma}}
      - {id: again, operation: addBook, arguments: {title: Emma}, confirm: Again?}
      - {id: third, operation: addBook, arguments: {title: Emma}, confirm: Once more?}
