version: 1
colour: blue
