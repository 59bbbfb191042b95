version: 1
resources: [{uri: all books, tool: list_books}]
