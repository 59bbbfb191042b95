version: 1
resources: [{uri: "library://rules"}]
