version: 1
tools:
  task:
    description: A task.
    steps:
      - id: books
        operation: listBooks
        paginate: {by: page, argument: page, items: books}
        max: 5
      - id: each
        operation: getBook
        for_each: books | selectattr('titel', 'eq', 'Emma')
        max: 0
        arguments: {isbn: "{{ item.isbm }}"}
        require: {that: item.title}
