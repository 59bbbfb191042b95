version: 1
resources: [{uri: "library://new/{title}", tool: add_book}]
