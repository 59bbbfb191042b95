version: 1
fields: {withhold: [Book.titel]}
