version: 1
tools:
  books:
    operation: addBook
    arguments:
      shelf.rooom: {required: true}
