# DESIGN=free-on-error DATABASE_URL=postgres://… onceproof run --config examples/postgres-service/onceproof.yaml
# For the designs that charge a bank. The sink stands in for it.
contract: generic
start: node server.js
restart: true
dependencies:
  DATABASE_URL: ${DATABASE_URL}
sink: auto
clock:
  sql: update idempotency_keys set locked_at = locked_at - make_interval(secs => $1) where reply is null
apps:
  - key: tenant-a-token
  - key: tenant-b-token
request:
  path: /orders
  body: { reference: "{{marker}}", amount: 100, items: [a, b], meta: { x: 1, y: 2 } }
