version: 1
tools:
  books:
    operation: listBooks
    arguments:
      author: {value: Austen, env: LIBRARY_AUTHOR}
