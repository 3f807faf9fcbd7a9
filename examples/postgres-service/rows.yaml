# DATABASE_URL=postgres://… onceproof run --config examples/postgres-service/rows.yaml
# For the design whose only effect is a row.
contract: generic
start: DESIGN=one-transaction node server.js
restart: true
dependencies:
  DATABASE_URL: ${DATABASE_URL}
effects:
  sql: select count(*) from orders where reference = $1
apps:
  - key: tenant-a-token
  - key: tenant-b-token
request:
  path: /orders
  body: { reference: "{{marker}}", amount: 100, items: [a, b], meta: { x: 1, y: 2 } }
