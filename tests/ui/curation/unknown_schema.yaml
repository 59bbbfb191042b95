version: 1
fields: {mask: [Bok.title]}
