version: 1
tools:
  task:
    description: A task.
    steps:
      - id: added
        operation: addBook
        arguments: {title: Emma}
        accept: [44, 503]
        paginate: {by: link}
    output: {at: "{{ added._headers.Location }}"}
