version: 1
tools:
  books: {operation: listBooks, result: {select: []}}
