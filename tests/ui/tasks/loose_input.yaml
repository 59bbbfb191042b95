version: 1
tools:
  look_up:
    description: Look up books.
    input: {author: {type: string}}
    arguments: {author: {loose: true}}
    steps: [{id: books, operation: listBooks, arguments: {author: "{{ input.author }}"}}]
