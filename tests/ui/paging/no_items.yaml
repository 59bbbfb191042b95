version: 1
tools:
  books:
    operation: listBooks
    paginate: {by: page, argument: page}
