version: 1
tools:
  task:
    description: A task.
    confirm: "Read {{ book.title }}?"
    steps:
      - {id: book, operation: getBook, arguments: {isbn: "978"}}
