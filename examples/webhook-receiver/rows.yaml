# STRIPE_WEBHOOK_SECRET=whsec_made_up DATABASE_URL=postgres://… DESIGN=two-commits \
#   onceproof run --config examples/webhook-receiver/rows.yaml
# For the designs whose only effect is a row.
contract: webhook
start: DESIGN=${DESIGN:-one-transaction} node server.js
restart: true
dependencies:
  DATABASE_URL: ${DATABASE_URL}
effects:
  sql: select count(*) from credits where reference = $1
request:
  path: /webhook
  sign: { scheme: stripe, secret: "${STRIPE_WEBHOOK_SECRET}" }
