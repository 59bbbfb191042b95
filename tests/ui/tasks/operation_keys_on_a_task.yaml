version: 1
tools:
  task:
    description: A task.
    paginate: {by: link}
    media_type: application/json
    steps:
      - {id: book, operation: getBook, arguments: {isbn: "978"}}
