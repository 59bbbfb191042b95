version: 1
tools:
  task:
    description: A task.
    input:
      mode: {type: string, enum: [quick, thorough]}
    steps:
      - id: books
        operation: listBooks
        when: input.mode == 'thorogh' or input.mode == 'all'
