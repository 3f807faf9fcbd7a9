# SERVER=express-idempotency.js onceproof run --config examples/middleware/onceproof.yaml
contract: generic
start: node "$SERVER"
sink: auto
apps:
  - key: tenant-a-token
  - key: tenant-b-token
request:
  path: /orders
  body: { reference: "{{marker}}", amount: 100, items: [a, b], meta: { x: 1, y: 2 } }
