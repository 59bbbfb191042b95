version: 1
tools:
  books: {operation: listBooks, arguments: {limit: {value: 5}}, audit: [autor, limit]}
