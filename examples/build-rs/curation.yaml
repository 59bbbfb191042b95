version: 1
name: shop

credentials:
  bearerAuth: {env: SHOP_TOKEN}

tools:
  order_status:
    operation: getOrder
    description: Get the status and the total of an order.
    result: {select: [id, status, total]}
