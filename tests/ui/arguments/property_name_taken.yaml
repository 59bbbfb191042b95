version: 1
tools:
  books:
    operation: addBook
    arguments:
      shelf.room: {name: row}
