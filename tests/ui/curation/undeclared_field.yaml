version: 1
fields: {withhold: [titel]}
