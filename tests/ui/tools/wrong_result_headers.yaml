version: 1
tools:
  books: {operation: listBooks, result: {headers: [X-*, Set-Cookie]}}
