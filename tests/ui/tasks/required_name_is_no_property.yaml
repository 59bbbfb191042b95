version: 1
tools:
  task:
    description: A task.
    input:
      shelf: {properties: {room: {type: string}}, required: [rom]}
    steps:
      - {id: book, operation: getBook, arguments: {isbn: "978"}}
