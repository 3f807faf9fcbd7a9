openapi: 3.1.0
info:
  title: Stripe API v1, idempotency
  version: v1
  description: >-
    For APIs and mocks that follow the idempotency terms of Stripe's API v1, with form bodies. API v2 has other terms.

x-idempotency:
  name: stripe
  source: Stripe API v1, "Idempotent requests" (2026-09-30) and "Advanced error handling"
  request:
    path: /v1/customers
    encoding: form
    auth: { Authorization: "Bearer {{key}}" }
    body:
      description: "{{text}} {{marker}}"
      preferred_locales: [en, fr]
      metadata: { source: onceproof, line: 2 }
  key: { header: &key-header Idempotency-Key, minLength: 1, maxLength: &key-length 255 }
  scope: { app: separate, endpoint: private }
  replay:
    kind: same
    marker: { header: Idempotent-Replayed, value: "true" }
  otherBody: { status: 400, body: { error: { type: idempotency_error } } }
  inFlight: { reply: { status: 409 } }
  errors: { refused: free, failed: stored }
  retention: { seconds: 86400, bound: at-least }
  # Stripe describes the error for a key that is reused on another endpoint, but does not promise it. It stores some
  # refusals and not others, depending on whether the endpoint had begun its work.
  levels: { scope.endpoint: should, send.refused: should }

paths:
  /v1/customers:
    post:
      operationId: createCustomer
      summary: What the reference server offers under this contract
      parameters:
        - { name: *key-header, in: header, schema: { type: string, maxLength: *key-length } }
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, minProperties: 1 }
      responses:
        2XX: { description: "The customer was made, or this is its replay." }
        "400": { description: The key was used with other parameters. }
        "409": { description: The first call with this key is still running. }
