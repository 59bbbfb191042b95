version: 1
tools:
  books: {operation: listBoks}
