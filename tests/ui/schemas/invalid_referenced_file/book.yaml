type: [object
