version: 1
name: till

tools:
  get_order: {operation: getOrder}
  add_note: {operation: addNote}
  delete_order: {operation: deleteOrder}
  # It is not destructive, so only its question can stop it.
  pay_out:
    operation: createPayout
    confirm: "Pay out order {{ input.order }}?"
  # It is never called. Its poll puts a timeout into each entry, which the host has to accept.
  await_order:
    description: Wait until an order has an item.
    input: {id: {type: string}}
    steps:
      - id: order
        operation: getOrder
        arguments: {id: "{{ input.id }}"}
        poll: {until: order.item, timeout: 4m}
