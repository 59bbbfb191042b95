version: 1
tools:
  books: {operation: list_books}
