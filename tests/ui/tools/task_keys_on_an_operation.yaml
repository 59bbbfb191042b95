version: 1
tools:
  books:
    operation: listBooks
    input: {author: {type: string}}
    output: {count: 1}
