$ref: book.yaml
