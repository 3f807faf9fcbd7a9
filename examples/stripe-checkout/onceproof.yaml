# onceproof run --config examples/stripe-checkout/onceproof.yaml
contract: generic
override: { scope: { app: null } } # it has no tenants
start: node server.js
sink:
  routes:
    - { match: POST /v1/customers, reply: { id: "cus_{{uuid}}" }, counts: false }
    - { match: POST /v1/payment_intents, reply: { id: "pi_{{marker}}", status: requires_capture } }
    - { match: "POST /v1/payment_intents/{id}/capture", reply: { id: "{{id}}", status: succeeded } }
request:
  path: /checkouts
  body: { reference: "{{marker}}", amount: 100 }
