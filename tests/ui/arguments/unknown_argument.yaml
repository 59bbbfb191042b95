version: 1
tools:
  books:
    operation: listBooks
    arguments:
      autor: {required: true}
