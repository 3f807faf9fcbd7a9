# DATABASE_URL=postgres://… onceproof run --config examples/payments-api/onceproof.yaml
contract: generic
start: node server.js
restart: true
dependencies:
  DATABASE_URL: ${DATABASE_URL}
apps:
  - { vars: { user: tenant-a }, headers: { Authorization: "Bearer {{token}}" } }
  - { vars: { user: tenant-b }, headers: { Authorization: "Bearer {{token}}" } }
setup:
  - { path: /login, body: { user: "{{user}}", password: "{{user}}-password" }, save: { token: /token } }
operations:
  charge:
    path: /charges
    body: { reference: "{{marker}}", amount: 100 }
    effects: { sql: "select count(*) from charges where reference = $1" }
  refund:
    before: [{ path: /charges, body: { amount: 100 }, save: { charge: /id } }]
    path: /charges/{{charge}}/refunds
    marker: "{{charge}}"
    effects: { sql: "select count(*) from refunds where charge_id = $1" }
  delete:
    before: [{ path: /cards, body: {}, save: { card: /id } }]
    method: DELETE
    path: /cards/{{card}}
    marker: "{{card}}"
    effects: { sql: "select count(*) from cards where id = $1" }
