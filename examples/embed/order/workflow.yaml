id: order
name: Order
version: 1
extensions: ./quote.ts

steps:
  quote:
    description: Work out the total, in the sandbox, and ask whether to charge it.
    execution: auto
    handler: quote
    trust: human_confirmed
    gate:
      message: Charge {{ context.resources.quote.total }}?

  charge:
    description: Take the money, in Go.
    execution: auto
    depends_on: [quote]
    handler: charge
    input_map:
      total: context.resources.quote.total
