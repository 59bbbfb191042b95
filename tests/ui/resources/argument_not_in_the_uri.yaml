version: 1
resources: [{uri: "library://book", tool: get_book}]
