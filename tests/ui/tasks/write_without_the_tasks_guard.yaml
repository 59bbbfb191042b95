version: 1
include: all
tools:
  task:
    description: A task.
    confirm: Add the book?
    steps: [{id: added, operation: addBook, arguments: {title: Emma}}]
