openapi: 3.1.0
info:
  title: Agentic Commerce Protocol, idempotency
  version: "2026-04-17"
  description: >-
    The idempotency terms of the Agentic Commerce Protocol, on its delegated payment operation. The example call uses a
    public test card number. For another operation, set `request` in the config.

x-idempotency:
  name: acp
  source: Agentic Commerce Protocol, 2026-04-17, and section 5 of its Delegate Payment RFC
  request:
    path: /agentic_commerce/delegate_payment
    # With a config's own `request.path`, name a second path there too, or scope.endpoint stays untested.
    otherPath: /checkout_sessions
    # A store that has no item_123 needs one of its own here.
    otherPathBody:
      line_items: [{ id: item_123 }]
      currency: usd
      capabilities: {}
      metadata: { reference: "{{marker}}" }
    headers: { API-Version: "2026-04-17" }
    auth: { Authorization: "Bearer {{key}}" }
    body:
      payment_method:
        type: card
        card_number_type: fpan
        virtual: false
        number: "4242424242424242"
        display_card_funding_type: credit
        checks_performed: [avs, cvv]
        metadata: {}
      allowance:
        reason: one_time
        max_amount: 100
        currency: usd
        checkout_session_id: "cs_{{marker}}"
        merchant_id: onceproof
        expires_at: "2099-01-01T00:00:00Z"
      risk_signals: [{ type: card_testing, score: 2, action: authorized }]
      metadata: { reference: "{{marker}}", note: "{{text}}" }
    invalid: { allowance: null }
    vary: [/metadata, /allowance/max_amount, /risk_signals/0/score, /payment_method/checks_performed]
  key:
    header: &key-header Idempotency-Key
    minLength: 1
    maxLength: &key-length 255
    missing: { status: 400, body: { code: idempotency_key_required } }
  scope: { app: separate, endpoint: separate }
  equality:
    fieldOrder: ignored
    numberSpelling: ignored
    listOrder: significant
    types: significant
    nullAndAbsent: significant
  replay:
    kind: same
    marker: { header: Idempotent-Replayed, value: "true" }
  otherBody: { status: 422, body: { code: idempotency_conflict } }
  inFlight: { reply: { status: 409, body: { code: idempotency_in_flight } } }
  errors: { failed: free, unknown: free }
  retention: { seconds: 86400, bound: at-least }
  levels: { replay.marker: should }

paths:
  /agentic_commerce/delegate_payment: &keyed
    post:
      summary: What the reference server offers under this contract
      parameters:
        - {
            name: *key-header,
            in: header,
            required: true,
            schema: { type: string, minLength: 1, maxLength: *key-length },
          }
      requestBody:
        content:
          application/json:
            schema: { type: object, minProperties: 1 }
      responses:
        "201": { description: "The resource was made, or this is its replay." }
        "400": { description: The key is missing. }
        "409": { description: The first call with this key is still running. }
        "422": { description: The key was used with another body. }
  /checkout_sessions: *keyed
