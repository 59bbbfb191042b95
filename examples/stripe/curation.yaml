# Ten tools for a billing support desk. Each names what comes back, so addresses, card details
# and whatever Stripe adds to its replies tomorrow stay out of the model's context.
version: 1
name: stripe
instructions: >-
  Answer billing questions and put mistakes right. Start with find_customer.
  Amounts are in the currency's smallest unit, such as cents. Times are Unix seconds.

credentials:
  bearerAuth: {env: STRIPE_API_KEY}

tools:
  find_customer:
    description: Find the customers who have an email address.
    input:
      email: {type: string, description: The whole address. Case matters.}
    steps:
      - {id: found, operation: GetCustomers, arguments: {email: "{{ input.email }}"}}
    output: {customers: "{{ found.data }}"}
    result: {select: [customers.id, customers.name, customers.created, customers.delinquent]}

  # Three requests, one call.
  customer_overview:
    description: Get a customer's subscriptions, unpaid invoices and five latest payments.
    input:
      customer: &customer {type: string, pattern: "^cus_\\w+$", description: An id from find_customer.}
    steps:
      - {id: plans, operation: GetSubscriptions, arguments: {customer: "{{ input.customer }}"}}
      - {id: unpaid, operation: GetInvoices, arguments: {customer: "{{ input.customer }}", status: open}}
      - {id: paid, operation: GetCharges, arguments: {customer: "{{ input.customer }}", limit: 5}}
    output: {subscriptions: "{{ plans.data }}", unpaid: "{{ unpaid.data }}", payments: "{{ paid.data }}"}
    result:
      select:
        [subscriptions.id, subscriptions.status, subscriptions.cancel_at_period_end,
         unpaid.id, unpaid.amount_due, unpaid.currency, unpaid.due_date,
         payments.id, payments.amount, payments.currency, payments.status, payments.created]

  # Stripe's cursor is the last id of a page. The model sees only `_next`.
  list_payments:
    operation: GetCharges
    description: List one customer's payments, newest first, with the reason for each that failed.
    arguments:
      customer: {required: true}
      limit: &page_size {value: 25}
      ending_before: &hidden {hide: true}
      expand: *hidden
      payment_intent: *hidden
      transfer_group: *hidden
    paginate: &pages {by: cursor, argument: starting_after, next: "reply.data[-1].id if reply.has_more", items: data, max_items: 50}
    result: {select: [id, created, amount, amount_refunded, currency, status, description, failure_message]}

  list_invoices:
    operation: GetInvoices
    description: List one customer's invoices, newest first.
    arguments:
      customer: {required: true}
      limit: *page_size
      ending_before: *hidden
      expand: *hidden
      collection_method: *hidden
      due_date: *hidden
    paginate: *pages
    result: {select: [id, number, created, status, total, amount_remaining, currency, due_date]}

  list_disputes:
    operation: GetDisputes
    description: List disputed payments, newest first, with the deadline for evidence.
    arguments: {limit: *page_size, ending_before: *hidden, expand: *hidden, payment_intent: *hidden}
    paginate: *pages
    result: {select: [id, charge, amount, currency, reason, status, evidence_details.due_by]}

  get_balance:
    operation: GetBalance
    description: Get the account's available and pending funds.
    arguments: {expand: *hidden}
    result: {select: [available.amount, available.currency, pending.amount, pending.currency]}

  # The limit is the server's, not a wish in a prompt: a larger amount never reaches Stripe.
  refund_payment:
    description: Refund all or part of a payment, up to 50000 in the currency's smallest unit.
    destructive: true
    input:
      payment: {type: string, pattern: "^(ch|py)_\\w+$", description: An id from list_payments.}
      amount: {type: integer, minimum: 1, maximum: 50000}
      reason: {type: string, enum: [requested_by_customer, duplicate], default: requested_by_customer}
    confirm: "Refund {{ input.amount }} (in the currency's smallest unit) of payment {{ input.payment }}?"
    steps:
      - id: charge
        operation: GetChargesCharge
        arguments: {charge: "{{ input.payment }}"}
        require:
          that: not charge.disputed and input.amount <= charge.amount_captured - charge.amount_refunded
          else: The payment is disputed, or less than that is left to refund.
      - id: refund
        operation: PostRefunds
        arguments: {charge: "{{ charge.id }}", amount: "{{ input.amount }}", reason: "{{ input.reason }}"}
    output: {refund: "{{ refund.id }}", status: "{{ refund.status }}", amount: "{{ refund.amount }}", currency: "{{ refund.currency }}"}

  # One operation with thirty arguments becomes two tools with one each.
  cancel_subscription:
    description: End a subscription when its paid period runs out. keep_subscription undoes this.
    input:
      subscription: &subscription {type: string, pattern: "^sub_\\w+$", description: An id from customer_overview.}
    confirm: "Cancel subscription {{ input.subscription }} at the end of its period?"
    steps:
      - id: plan
        operation: PostSubscriptionsSubscriptionExposedId
        arguments: {subscription_exposed_id: "{{ input.subscription }}", cancel_at_period_end: true}
    output: &plan {status: "{{ plan.status }}", ends_at: "{{ plan.cancel_at }}"}

  keep_subscription:
    description: Undo a cancellation that has not taken effect yet.
    input: {subscription: *subscription}
    confirm: "Keep billing for subscription {{ input.subscription }}?"
    steps:
      - id: plan
        operation: PostSubscriptionsSubscriptionExposedId
        arguments: {subscription_exposed_id: "{{ input.subscription }}", cancel_at_period_end: false}
    output: *plan

  # If a step fails, the error says which writes were already done.
  send_invoice:
    description: Email a customer an invoice for one item, due in 30 days.
    input:
      customer: *customer
      item: {type: string, maxLength: 200, description: What the invoice is for.}
      amount: {type: integer, minimum: 1}
      currency: {type: string, pattern: "^[a-z]{3}$", description: Such as usd.}
    confirm: "Invoice {{ input.customer }} for {{ input.item }}: {{ input.amount }} in the smallest unit of {{ input.currency }}?"
    steps:
      - id: draft
        operation: PostInvoices
        arguments:
          customer: "{{ input.customer }}"
          currency: "{{ input.currency }}"
          collection_method: send_invoice
          days_until_due: 30
          pending_invoice_items_behavior: exclude
      - id: line
        operation: PostInvoiceitems
        arguments:
          invoice: "{{ draft.id }}"
          customer: "{{ input.customer }}"
          description: "{{ input.item }}"
          amount: "{{ input.amount }}"
          currency: "{{ input.currency }}"
      - {id: sent, operation: PostInvoicesInvoiceSend, arguments: {invoice: "{{ draft.id }}"}}
    output: {invoice: "{{ sent.id }}", number: "{{ sent.number }}", amount_due: "{{ sent.amount_due }}"}
