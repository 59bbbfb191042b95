version: 1
tools:
  books:
    operation: listBooks
    arguments:
      author.name: {required: true}
