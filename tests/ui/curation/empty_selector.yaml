version: 1
exclude: [{}]
