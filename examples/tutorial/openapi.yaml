openapi: 3.1.0
info: { title: Shop, version: "1" }
servers:
  - url: http://127.0.0.1:4380
security:
  - token: []
paths:
  /orders:
    post:
      operationId: createOrder
      summary: Charges the customer, and returns the order
      parameters:
        - name: Idempotency-Key
          in: header
          required: true
          schema: { type: string, maxLength: 255 }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reference, amount, currency]
              properties:
                reference: { type: string, description: Appears on the customer's statement }
                amount: { type: integer, minimum: 1, description: In minor units }
                currency: { type: string, enum: [EUR, GBP] }
            example: { reference: Two tickets, amount: 4200, currency: EUR }
      responses:
        "201": { description: The order. A repeat gets the same reply }
        "400": { description: The key or the body is not valid }
        "401": { description: The token is not known }
        "409": { description: A call with this key is still running }
        "422": { description: This key was used with another body }
        "503": { description: Try again with the same key }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
