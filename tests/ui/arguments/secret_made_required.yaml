version: 1
tools:
  books:
    operation: addBook
    arguments:
      password: {required: true}
