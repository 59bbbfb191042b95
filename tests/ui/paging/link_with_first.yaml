version: 1
tools:
  books:
    operation: listBooks
    paginate: {by: link, first: 0, items: books}
