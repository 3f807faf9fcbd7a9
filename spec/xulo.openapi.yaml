openapi: 3.1.0
info:
  title: Xulo push API
  version: "1"
  description: >-
    The send operation of the Xulo push API and its idempotency contract. The contract's page names no segment or tag
    fields, no stats path and no reply bodies. Ours are marked `x-assumed`, and no target fails for lacking them.
servers:
  - url: http://127.0.0.1:8080
    description: onceproof serve

x-idempotency:
  name: xulo
  source: The "Idempotency" page of the Xulo docs, for API v1
  request:
    path: /api/v1/notifications
    auth: { Authorization: "Key {{key}}" }
    body:
      app_id: "{{id}}"
      contents: { en: "{{text}} {{marker}}" }
      include_external_ids: "{{recipients}}"
    detailed:
      contents: { fr: Votre commande a été expédiée }
    invalid: { contents: null }
    vary: [/contents, /include_external_ids]
    recipients: /include_external_ids
  key:
    header: &key-header Idempotency-Key
    field: idempotency_key
    minLength: 1
    maxLength: &key-length 80
    characters: A-Za-z0-9_.-
    invalid:
      status: &refused 422
      text: &invalid "Use a short idempotency key: letters, numbers, dot, or dash."
    notString:
      status: *refused
      text: &not-string idempotency_key is a string.
    differ:
      status: *refused
      text: &differ The Idempotency-Key header and idempotency_key differ. Send one key.
  scope: { app: separate }
  equality: { fieldOrder: ignored, listOrder: significant }
  replay:
    kind: same
    marker: { header: Idempotent-Replay, value: &marked "true" }
  otherBody:
    status: *refused
    text: &other-body This idempotency key was already used with a different request.
  inFlight:
    waitSeconds: 5
    reply:
      status: 409
      headers: { Retry-After: &retry-after "1" }
      text: &in-flight A request with this idempotency key is still in progress. Retry in a moment.
  # The page is silent on errors, so this is only advice.
  errors: { refused: free }
  levels: { send.refused: should, recovery.lost: should, recovery.redelivery: should }
  retention: { seconds: 86400, bound: exact }
  rateLimit: { countsRepeats: true }
  queued:
    reply: { status: 202, body: { status: &queued queued } }
    stats: /api/v1/notifications/{id}

security:
  - restKey: []

paths:
  /api/v1/notifications:
    post:
      operationId: sendNotification
      summary: Send a push, once per idempotency key
      parameters:
        - name: *key-header
          in: header
          description: One of the two carriers. A call that uses both must put the same key in each.
          schema: { $ref: "#/components/schemas/Key" }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Notification" }
            examples:
              direct:
                value: { app_id: app-a, contents: { en: Your table is ready }, include_external_ids: [guest-7] }
              keyInBody:
                value:
                  app_id: app-a
                  contents: { en: Your table is ready }
                  include_external_ids: [guest-7]
                  idempotency_key: booking-88-ready
              segment:
                value: { app_id: app-a, contents: { en: We open at nine }, included_segments: [qa] }
      responses:
        "200":
          description: A direct send went out, or this is its replay. The contract allows any 2xx.
          headers: &sent-headers
            Idempotent-Replay: { $ref: "#/components/headers/Replay" }
            Location:
              description: Where the send's stats are read.
              x-assumed: true
              schema: { type: string }
            X-RateLimit-Remaining: { $ref: "#/components/headers/Remaining" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Stats" }
              example: &sent { id: 6f1c0f0e-52c1-4d0e-9d55-0c6f4d1f7a10, status: sent }
        "202":
          description: A segment or tag send was queued. Its replay says so too, however far the send has got.
          headers: *sent-headers
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Stats" }
              example: { id: 0b8f5c52-7a0c-4a55-8d0b-3f2f4a6f9c21, status: *queued }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409":
          description: The first call with this key outlasted the wait. Nothing was sent; retry with the same key.
          headers:
            Retry-After:
              required: true
              schema: { const: *retry-after }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              example: { message: *in-flight }
        "413": { $ref: "#/components/responses/Invalid" }
        "422":
          description: The key is unusable, or belongs to another body. Nothing was sent.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              examples:
                otherBody: { value: { message: *other-body } }
                differ: { value: { message: *differ } }
                invalid: { value: { message: *invalid } }
                notString: { value: { message: *not-string } }
        "429": { $ref: "#/components/responses/Limited" }
        "502": { $ref: "#/components/responses/Unavailable" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /api/v1/notifications/{id}:
    get:
      operationId: notificationStats
      summary: Read a send's progress
      x-assumed: true
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The send as it is now.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Stats" }
              example: *sent
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: This app has no such send.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
              example: { message: There is no such notification. }
        "429": { $ref: "#/components/responses/Limited" }

components:
  securitySchemes:
    restKey: { type: apiKey, in: header, name: Authorization, description: "`Key` and the app's REST key." }
  headers:
    Replay:
      description: Set on a replay, and on no first reply.
      schema: { const: *marked }
    Remaining:
      description: Calls left in this window. A repeat uses one.
      x-assumed: true
      schema: { type: integer }
  responses:
    Invalid:
      description: The body is malformed, incomplete, too large or too deep. The key stays unused.
      x-assumed: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
          example: { message: contents needs a text for at least one language. }
    Unauthorized:
      description: The REST key is missing, wrong, or another app's.
      x-assumed: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
          example: { message: These credentials are not valid. }
    Limited:
      description: The app is over its rate limit.
      x-assumed: true
      headers:
        Retry-After: { schema: { type: integer } }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
          example: { message: This app is over its rate limit. }
    Unavailable:
      description: The push gateway (502) or the key store (503) failed.
      x-assumed: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
          example: { message: The key store is unavailable. This call sent nothing. Retry with the same key. }
  schemas:
    Key: { type: string, maxLength: *key-length, description: "Its characters are in `x-idempotency.key`." }
    Notification:
      type: object
      required: [app_id, contents]
      properties:
        app_id: { type: string }
        contents:
          type: object
          description: The text, by language.
          minProperties: 1
          propertyNames: { examples: [en, fr, pt] }
          additionalProperties: { type: string }
        include_external_ids: { type: array, minItems: 1, items: { type: string } }
        included_segments: { type: array, minItems: 1, items: { type: string }, x-assumed: true }
        filters: { type: array, minItems: 1, items: { type: object }, x-assumed: true }
        idempotency_key: { $ref: "#/components/schemas/Key" }
    Stats:
      type: object
      x-assumed: true
      required: [id, status]
      properties:
        id: { type: string }
        status: { enum: [*queued, sent, failed, unknown] }
    Error:
      type: object
      x-assumed: true
      required: [message]
      properties:
        message: { type: string }
