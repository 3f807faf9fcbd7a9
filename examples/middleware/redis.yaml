# SERVER=steadykey.js REDIS_URL=redis://… onceproof run --config examples/middleware/redis.yaml
contract: generic
start: node "$SERVER"
restart: true
dependencies:
  REDIS_URL: ${REDIS_URL}
sink: auto
clock: redis
apps:
  - key: tenant-a-token
  - key: tenant-b-token
request:
  path: /orders
  body: { reference: "{{marker}}", amount: 100, items: [a, b], meta: { x: 1, y: 2 } }
