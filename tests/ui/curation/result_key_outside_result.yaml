version: 1
tools:
  books: {operation: listBooks, select: [books]}
