version: 1
tools:
  books: {operation: listBooks, media_type: text/csv}
