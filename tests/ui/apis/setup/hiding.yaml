version: 1
fields: {withhold: [note]}
