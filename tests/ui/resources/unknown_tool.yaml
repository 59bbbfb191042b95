version: 1
resources: [{uri: "library://books", tool: list_boks}]
