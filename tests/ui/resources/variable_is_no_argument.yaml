version: 1
resources: [{uri: "library://books/{autor}", tool: list_books}]
