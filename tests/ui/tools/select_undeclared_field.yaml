version: 1
tools:
  book: {operation: getBook, result: {select: [titel]}}
