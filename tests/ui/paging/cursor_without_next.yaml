version: 1
tools:
  books:
    operation: listBooks
    paginate: {by: cursor, argument: page, items: books}
