version: 1
tools:
  task:
    description: A task.
    steps:
      - id: book
        operation: getBook
        arguments: {isbn: "{{ 978 | b64encde | regex_search('(') }}"}
