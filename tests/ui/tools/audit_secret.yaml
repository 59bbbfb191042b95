version: 1
fields: {mask: [room], allow: [password]}
tools:
  add: {operation: addBook, allow_credentials: It locks the book., audit: [title, password, shelf]}
  renamed:
    operation: addBook
    allow_credentials: It locks the book.
    arguments: {password: {name: lock}}
    audit: [lock]
  task:
    description: Add a locked book.
    allow_credentials: It locks the book.
    input: {word: {type: string}}
    steps:
      - {id: added, operation: addBook, arguments: {title: Locked, password: "{{ input.word }}"}}
    audit: [word]
