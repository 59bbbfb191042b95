version: 1
exclude: [{operation: getFine}]
