version: 1
tools:
  books: {operation: listBooks, read_only: maybe}
