version: 1
tools:
  ListBooks: {operation: listBooks}
