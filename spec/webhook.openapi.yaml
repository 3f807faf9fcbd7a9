openapi: 3.1.0
info:
  title: Any webhook receiver
  version: "1"
  description: >-
    For a receiver of events that are delivered at least once. The key is the event's id. Every reply may be the same
    2xx, so only counts judge. It must do each event's work once, and must do it for every event that it acknowledged.

x-idempotency:
  name: webhook
  source: onceproof's own terms, for any webhook receiver
  # A config's `request` takes the place of this one, and its `sign.scheme` that of the key.
  request:
    path: /webhook
    auth: {}
    body:
      object: event
      # Some SDKs refuse an event of another release than their own. See docs/webhooks.md for how to set it.
      api_version: 2026-12-16.endive
      type: payment_intent.succeeded
      created: 1767225600
      livemode: false
      pending_webhooks: 1
      request: { id: null, idempotency_key: null }
      data:
        object:
          id: "pi_{{marker}}"
          object: payment_intent
          status: succeeded
          amount: 100
          amount_received: 100
          currency: usd
          customer: cus_onceproof
          description: "{{marker}}"
          metadata: { reference: "{{marker}}" }
  key: { field: id, prefix: evt_ }
  equality: { fieldOrder: ignored }
  replay: { kind: ack }
  otherBody: replay
  # Stripe may send two events about one change, and advises receivers to know those by the object's id
  # together with the event's type.
  otherKey: may-merge
  # A receiver that acknowledges first cannot be held in flight, so the rules that need a hold are advice. A second send
  # that one of them sees still fails replay.once.
  levels:
    "*": should
    send.first: must
    send.distinct: must
    carrier: must
    replay.once: must
    replay.headers: must
    scope.token: must
    scope.event: must
    body.different: must
    flight.race: must
    flight.overtaken: must
    expiry.kept: must
    key.distinct: must
    durable: must
    forward: must
    recovery: must
    recovery.resumes: should

paths:
  /webhook:
    post:
      operationId: receiveEvent
      summary: What the reference server offers under this contract. It checks no signature.
      requestBody:
        content:
          application/json:
            schema: { type: object, minProperties: 1 }
      responses:
        2XX: { description: "The event was taken, now or earlier." }
        "409": { description: The event is being worked on. }
