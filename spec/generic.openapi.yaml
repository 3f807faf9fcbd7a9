openapi: 3.1.0
info:
  title: Any API with idempotency keys
  version: "1"
  description: >-
    For an API with no written contract. Any sensible status is accepted. It must never send twice, give a repeat the
    first result, leave no key stuck after a hang-up, and give no app another's reply. The rest is advice.

x-idempotency:
  name: generic
  source: onceproof's own terms, for an API with no written contract
  # A config's `request` takes the place of this one.
  request:
    path: /orders
    auth: { Authorization: "Bearer {{key}}" }
    body: { reference: "{{marker}}", amount: 100, items: [a, b], meta: { x: 1, y: 2 } }
  key: { header: &key-header Idempotency-Key }
  scope: { app: private, endpoint: private }
  equality:
    fieldOrder: ignored
    listOrder: significant
    types: significant
    nullAndAbsent: significant
  otherBody: { status: 4xx }
  levels:
    "*": should
    send.first: must
    forward: must
    recovery: must
    recovery.resumes: should
    flight.overtaken: must
    carrier.header: must
    carrier.body: must
    carrier.switch: must
    replay.once: must
    replay.headers: must
    scope.token: must
    replay.response: must
    flight.race: must
    flight.wait: must
    flight.lost-response: must
    expiry.kept: must
    scope.app: must
    durable: must

paths:
  /orders:
    post:
      operationId: createOrder
      summary: What the reference server offers under this contract
      parameters:
        - { name: *key-header, in: header, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { type: object, minProperties: 1 }
      responses:
        2XX: { description: "The order was made, or this is its replay." }
        4XX: { description: "The key belongs to another body, or its first call is still running." }
