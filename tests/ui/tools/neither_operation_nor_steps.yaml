version: 1
tools:
  books: {description: List the books.}
