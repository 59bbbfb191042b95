version: 1
tools:
  books: {operation: listBooks, result: {max_bytes: 10}}
