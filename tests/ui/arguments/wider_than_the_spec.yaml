version: 1
tools:
  books:
    operation: listBooks
    arguments:
      limit: {maximum: 100}
