version: 1
tools:
  add_book: {operation: addBook, keep: all}
