info: {name: Library}
item: []
