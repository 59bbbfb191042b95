version: 1
resources: [{uri: "library://rules", file: rules.md}]
