version: 1
exclude: [{operation: listBooks}]
tools:
  books: {operation: listBooks}
