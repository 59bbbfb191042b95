version: 1
exclude: [{path: /**}]
