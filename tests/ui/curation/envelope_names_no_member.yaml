version: 1
envelope: data.
tools:
  books: {operation: listBooks, envelope: true}
