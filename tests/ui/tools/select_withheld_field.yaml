version: 1
tools:
  book: {operation: getBook, result: {select: [api_key]}}
