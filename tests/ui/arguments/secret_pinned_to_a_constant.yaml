version: 1
tools:
  books:
    operation: addBook
    arguments:
      password: {value: example}
