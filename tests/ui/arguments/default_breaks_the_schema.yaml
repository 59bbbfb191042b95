version: 1
tools:
  books:
    operation: listBooks
    arguments:
      limit: {default: 51}
