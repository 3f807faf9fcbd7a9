// An Express and Postgres API with a log-in and three keyed operations. It knows nothing of onceproof.
// BUG=refund-ignores-key leaves the key out of one operation, to show a failure.
import { randomBytes } from "node:crypto";
import express from "express";
import { once, pool } from "./once.js";

const app = express().use(express.json());
const route = (handler) => (request, response, next) =>
  handler(request)
    .then(({ status, body }) => response.status(status).json(body))
    .catch(next);
const keyed = (name, work) =>
  route((request) =>
    once(request, process.env.BUG === `${name}-ignores-key` ? undefined : request.get("Idempotency-Key"), work),
  );
const refusal = (status, error) => ({ status, body: { error } });

app.post(
  "/login",
  route(async ({ body: { user, password } }) => {
    if (password !== `${user}-password`) return refusal(401, "Wrong user or password.");
    const token = randomBytes(24).toString("hex");
    await pool.query("insert into sessions (token, tenant) values ($1, $2)", [token, user]);
    return { status: 200, body: { token } };
  }),
);

app.use((request, response, next) => {
  const token = request.get("Authorization")?.replace("Bearer ", "");
  pool.query("select tenant from sessions where token = $1", [token]).then(({ rows: [session] }) => {
    request.tenant = session?.tenant;
    return session ? next() : response.status(401).json({ error: "Log in first." });
  }, next);
});

app.post(
  "/charges",
  keyed("charge", async (db, { tenant, body: { amount, reference } }) => {
    if (!Number.isInteger(amount)) return refusal(400, "amount must be a whole number.");
    const sql = "insert into charges (tenant, amount, reference) values ($1, $2, $3) returning id, amount";
    return { status: 201, body: (await db.query(sql, [tenant, amount, reference])).rows[0] };
  }),
);

app.post(
  "/charges/:id/refunds",
  keyed("refund", async (db, { tenant, params: { id } }) => {
    const sql = "update charges set refunded = true where id = $1 and tenant = $2 and not refunded returning amount";
    const [charge] = (await db.query(sql, [id, tenant])).rows;
    if (!charge) return refusal(409, "There is no such charge left to refund.");
    const refund = await db.query("insert into refunds (charge_id, amount) values ($1, $2) returning *", [
      id,
      charge.amount,
    ]);
    return { status: 201, body: refund.rows[0] };
  }),
);

app.post(
  "/cards",
  route(async ({ tenant }) => ({
    status: 201,
    body: (await pool.query("insert into cards (tenant) values ($1) returning id", [tenant])).rows[0],
  })),
);

app.delete(
  "/cards/:id",
  keyed("delete", async (db, { tenant, params: { id } }) => {
    const { rowCount } = await db.query("delete from cards where id = $1 and tenant = $2", [id, tenant]);
    return rowCount === 1 ? { status: 204 } : refusal(404, "There is no such card.");
  }),
);

app.use((error, _request, response, _next) => {
  console.error(error.message);
  response.status(error.status ?? 503).json({ error: error.status ? error.message : "Try again with the same key." });
});
app.listen(process.env.PORT, "127.0.0.1");
