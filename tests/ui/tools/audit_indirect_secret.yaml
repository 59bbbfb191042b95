version: 1
fields: {withhold: [Book.title], mask: [colour]}
tools:
  add: {operation: addBook, allow_credentials: It locks the book., audit: [title, shelf]}
  each:
    description: Add a book for each word.
    allow_credentials: It locks the book.
    input: {words: {type: array, items: {type: string}}, room: {type: string}}
    steps:
      - id: added
        operation: addBook
        for_each: input.words
        arguments: {title: Locked, password: "{{ item }}", shelf: {room: "{{ input.room }}"}}
    audit: [words, room]
  whole:
    description: Add a book with a cover.
    allow_credentials: It locks the book.
    input: {look: {type: object}, link: {type: string}}
    steps:
      - {id: added, operation: addBook, arguments: {title: One, cover: "{{ input.look }}"}}
      - {id: again, operation: addBook, arguments: {title: Two, cover: {url: "{{ input.link }}"}}}
    audit: [look, link]
