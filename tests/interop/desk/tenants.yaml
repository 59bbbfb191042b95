# Each caller reaches one tenant, with an API credential of their own.
version: 1
name: desk
credentials:
  user: {type: bearer, from_header: X-Desk-Token}
tools:
  get_ticket:
    operation: getTicket
    scopes: [tickets:read]
    arguments: {tenant: {claim: tenant}}
  list_tickets:
    operation: listTickets
    scopes: [tickets:read]
    arguments: {tenant: {claim: tenant}}
    paginate: {by: cursor, argument: after, next: reply.next, items: tickets, max_items: 7}
  close_ticket:
    operation: closeTicket
    scopes: [tickets:write]
    arguments: {tenant: {claim: tenant}}
    confirm: "Close ticket {{ input.id }}?"
