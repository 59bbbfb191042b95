version: 1
tools:
  books:
    operation: addBook
    arguments:
      title: {hide: true}
