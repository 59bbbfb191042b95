version: 1
tools:
  books:
    operation: addBook
    arguments:
      cover.url: {required: true}
