import { request } from "undici";

const AUTH = { authorization: "Bearer demo-key-a" };

export const createPayoutBody = (reference) => ({
  supplier: "sup-204",
  amount: 100,
  currency: "GBP",
  metadata: { reference },
});

/** Makes one call to the reference server's payouts API. By default, `key` is also the payout's reference. */
export async function postPayout(url, key, content = createPayoutBody(key)) {
  const { statusCode, body } = await request(`${url}/v1/payouts`, {
    method: "POST",
    headers: { ...AUTH, "idempotency-key": key, "content-type": "application/json" },
    body: JSON.stringify(content),
  });
  return { status: statusCode, body: await body.json() };
}

/** Returns one page of the list of payouts. */
export async function listPayouts(url, query = {}) {
  const { body } = await request(`${url}/v1/payouts`, { headers: AUTH, query });
  return body.json();
}
