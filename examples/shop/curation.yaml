version: 1
name: shop
instructions: Look up orders and customers for support staff, and refund paid orders. Amounts are in cents.

# The carrier's API. Its tools start with `shipping_`, and its variables with SHOP_SHIPPING_.
apis:
  shipping: {spec: shipping/openapi.yaml, curation: shipping/curation.yaml}

credentials:
  bearerAuth: {env: SHOP_TOKEN}

exclude:
  - path: /admin/**

# Secrets and regulated values are withheld with no rule at all. These two are the shop's own choices.
fields:
  withhold: [Customer.notes]
  mask: [Card.number]

tools:
  get_order:
    operation: getOrder
    description: Get an order with its items, customer and payment.

  # With `select`, a field that the API adds tomorrow stays out too.
  get_customer:
    operation: getCustomer
    description: Get a customer's name and email address.
    result: {select: [id, name, email]}

  search_orders:
    operation: listOrders
    description: Find orders by product or status, oldest first.
    arguments:
      q: {name: product}
      limit: {value: 10}
    paginate: {by: cursor, argument: after, next: reply.next_cursor, items: data, max_items: 25}
    result: {select: [id, status, total, items.name, customer.id]}

  refund_order:
    description: Refund a paid order in full, and wait until the money is on its way.
    input:
      order_id: {type: string, description: "The order's id, such as A1001."}
    confirm: "Refund order {{ input.order_id }} in full?"
    steps:
      - id: order
        operation: getOrder
        arguments: {id: "{{ input.order_id }}"}
        require: {that: "order.status == 'paid'", else: Only a paid order can be refunded.}
      - id: started
        operation: createRefund
        arguments: {payment_id: "{{ order.payment.id }}", amount: "{{ order.total }}"}
      - id: refund
        operation: getRefund
        arguments: {id: "{{ started.id }}"}
        poll: {until: "refund.state == 'done'", fail: "refund.state == 'failed'", every: 500ms, timeout: 2m}
    output: {refund_id: "{{ refund.id }}", state: "{{ refund.state }}", amount: "{{ order.total }}"}

  track_order:
    description: Say whether an order is paid, and where its parcel is.
    input:
      order_id: {type: string, description: "The order's id, such as A1001."}
    steps:
      - id: order
        operation: getOrder
        arguments: {id: "{{ input.order_id }}"}
      - id: parcel
        api: shipping
        operation: getParcel
        arguments: {reference: "{{ order.id }}"}
    output: {status: "{{ order.status }}", parcel: "{{ parcel.state }}"}

resources:
  - {uri: "shop://orders/{id}", tool: get_order}
  - {uri: "shop://refund-policy", file: refund-policy.md}

prompts:
  triage:
    description: Decide what to do about a complaint.
    arguments: {order_id: The order that the complaint is about.}
    text: >-
      Look up order {{ order_id }} and read shop://refund-policy.
      Say whether the order can be refunded, and why.
