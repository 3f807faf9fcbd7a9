openapi: 3.1.0
info:
  title: Payouts API
  version: "1"
  description: The provider that onceproof plays in its client drills.
servers:
  - url: http://127.0.0.1:8080
    description: onceproof serve --contract payouts

x-idempotency:
  name: payouts
  source: onceproof's own payouts API, which it plays in client drills
  request:
    path: /v1/payouts
    auth: { Authorization: "Bearer {{key}}" }
    body:
      supplier: onceproof-test-supplier
      amount: 2
      currency: GBP
      metadata: { reference: "{{marker}}", invoice: "inv-{{marker}}" }
    detailed:
      metadata: { note: "{{text}}", lines: [freight, packing] }
    invalid: { amount: null }
    vary: [/amount, /metadata]
  key:
    header: &key-header Idempotency-Key
    minLength: 1
    maxLength: &key-length 255
    characters: " -~"
    invalid: { status: 400, text: &invalid The idempotency key is too long or is not printable ASCII. }
  scope: { app: separate }
  equality: { fieldOrder: ignored, listOrder: significant, types: significant }
  replay:
    kind: same
    id: /id
    marker: { header: Idempotent-Replay, value: &marked "true" }
  otherBody: { status: 422, text: &other-body This idempotency key belongs to another payout. }
  inFlight:
    waitSeconds: 5
    reply:
      status: 409
      headers: { Retry-After: &retry-after "1" }
      text: &in-flight The payout with this idempotency key is still being made.
  errors: { refused: free, failed: free }
  retention: { seconds: 86400, bound: exact }
  rateLimit: { countsRepeats: true }

security:
  - bearer: []

paths:
  /v1/payouts:
    post:
      operationId: createPayout
      summary: Pay a supplier, once per idempotency key
      parameters:
        - name: *key-header
          in: header
          description: Optional. Once it has expired, the same key pays again.
          schema: { type: string, maxLength: *key-length }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewPayout" }
            example:
              supplier: sup-204
              amount: 82950
              currency: GBP
              metadata: { reference: po-7001, invoice: inv-3310 }
      responses:
        "201":
          description: The payout was made, or this is its replay.
          headers:
            Idempotent-Replay:
              description: Set on a replay, and on no first reply.
              schema: { const: *marked }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Payout" }
              example: &paid
                id: pay_1
                status: paid
                supplier: sup-204
                amount: 82950
                currency: GBP
                metadata: { reference: po-7001, invoice: inv-3310 }
        "400":
          description: The body or the key is invalid. Nothing was paid.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              example: { message: *invalid }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409":
          description: The first call with this key outlasted the wait. Retry with the same key.
          headers:
            Retry-After:
              required: true
              schema: { const: *retry-after }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              example: { message: *in-flight }
        "422":
          description: The key was used with another body. Nothing was paid.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              example: { message: *other-body }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
    get:
      operationId: listPayouts
      summary: Look a payout up by reference, or list all, oldest first
      description: A payout is listed before any money moves, and stays listed after its key has expired.
      parameters:
        - {
            name: reference,
            in: query,
            schema: { type: string },
            description: Only payouts with this `metadata.reference`.,
          }
        - {
            name: limit,
            in: query,
            schema: { type: integer, minimum: 1, default: 100 },
            description: A page holds at most 100.,
          }
        - { name: starting_after, in: query, schema: { type: string }, description: The last `id` of the page before. }
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [data, has_more]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Payout" } }
                  has_more: { type: boolean }
              example: { data: [*paid], has_more: false }
        "400":
          description: A parameter is invalid.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              example: { message: starting_after is not the id of a payout in this list. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  responses:
    Unauthorized:
      description: The API key is missing or wrong.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
          example: { message: These credentials are not valid. }
    Later:
      description: The call may not have been handled. Retry after the stated seconds, with the same key.
      headers:
        Retry-After: { schema: { type: integer } }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
          example: { message: This app is over its rate limit. }
  schemas:
    NewPayout:
      type: object
      required: [supplier, amount, currency, metadata]
      properties:
        supplier: { type: string, minLength: 1 }
        amount: { type: integer, minimum: 1, maximum: 9007199254740991, description: In minor units. }
        currency: { type: string, pattern: "^[A-Za-z]{3}$" }
        metadata:
          type: object
          required: [reference]
          description: Any further field is stored, and shown with the payout.
          properties:
            reference: { type: string, minLength: 1, description: The caller's own id for the payout. }
            invoice: { type: string }
    Payout:
      allOf:
        - $ref: "#/components/schemas/NewPayout"
        - type: object
          required: [id, status]
          properties:
            id: { type: string }
            status:
              enum: [paid, pending, failed, canceled, returned, unknown]
              description: >-
                Only `paid` means that the supplier has the money. `pending` ends as any of the others, and `paid` may
                become `returned`. `unknown` may have been paid, or may still be: do not send it again, even after its
                key has expired. If it turns out that nothing went out, it leaves the list. The list shows the present
                status, and a replay the first.
    Error:
      type: object
      required: [message]
      properties:
        message: { type: string }
