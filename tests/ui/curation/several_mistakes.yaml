version: 1
incldue: all
tools:
  books: {operation: listBoks}
  book: {operation: getBook, arguments: {isnb: {hide: true}}}
