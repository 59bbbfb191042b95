openapi: 3.0.3
info: {title: Bibliothèque}
