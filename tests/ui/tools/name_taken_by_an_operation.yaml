version: 1
include: all
tools:
  get_book: {operation: listBooks}
