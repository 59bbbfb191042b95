version: 1
tools:
  books:
    operation: listBooks
    arguments:
      author: {enum: []}
