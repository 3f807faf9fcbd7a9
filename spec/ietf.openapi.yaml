openapi: 3.1.0
info:
  title: The Idempotency-Key HTTP header field
  version: draft-ietf-httpapi-idempotency-key-header-09
  description: >-
    The draft words its replies as SHOULD, so they are advice here. Knowing a retry for one and not carrying it out
    again is what the header is for, so that stays a must. A retry needs only a response that agrees with the completed
    request: neither the same bytes nor a stored error. The draft leaves the key's lifetime, the comparison of bodies,
    and whether a key is required to each API: state yours with `override`.

x-idempotency:
  name: ietf
  source: draft-ietf-httpapi-idempotency-key-header-09, editors' copy of 2026-11-21
  # The draft has no operation of its own. A config's `request` takes the place of this one.
  request:
    path: /orders
    auth: { Authorization: "Bearer {{key}}" }
    body: { reference: "{{marker}}", amount: 100, items: [a, b], meta: { x: 1, y: 2 } }
  key: { header: &key-header Idempotency-Key, quoted: true }
  scope: { app: private }
  otherBody: { status: 422 }
  inFlight: { reply: { status: 409 } }
  levels:
    "*": should
    send.first: must
    forward: must
    recovery.unknown: must
    recovery.crash: must
    recovery.outage: must
    flight.overtaken: must
    carrier.header: must
    replay.once: must
    replay.headers: must
    scope.token: must
    flight.race: must
    expiry.kept: must

paths:
  /orders:
    post:
      operationId: createOrder
      summary: What the reference server offers under this contract
      parameters:
        - {
            name: *key-header,
            in: header,
            description: "A structured-field string, in double quotes.",
            schema: { type: string },
          }
      requestBody:
        content:
          application/json:
            schema: { type: object, minProperties: 1 }
      responses:
        2XX: { description: "The order was made, or this is the earlier result." }
        "409": { description: The first call with this key is still running. }
        "422": { description: The key was used with another body. }
