# STRIPE_WEBHOOK_SECRET=whsec_made_up DESIGN=mark-first onceproof run --config examples/webhook-receiver/onceproof.yaml
# For the designs that credit a ledger. The sink stands in for it.
contract: webhook
start: node server.js
sink: auto
request:
  path: /webhook
  sign: { scheme: stripe, secret: "${STRIPE_WEBHOOK_SECRET}" }
