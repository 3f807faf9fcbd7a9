import ky from "ky";

/** The payouts API through ky, which retries a call that fails and waits as Retry-After asks. */
export const api = ky.create({
  prefixUrl: process.env.ONCEPROOF_URL,
  headers: { authorization: `Bearer ${process.env.ONCEPROOF_API_KEY}` },
  timeout: Number(process.env.ONCEPROOF_TIMEOUT_MS),
  retry: {
    limit: 2,
    methods: ["post"],
    statusCodes: [409, 429, 500, 503],
    afterStatusCodes: [409, 429, 503],
    retryOnTimeout: true,
    backoffLimit: 100,
  },
});

export function post({ id, supplier, invoice, amount, currency }, key) {
  const json = { supplier, amount, currency, metadata: { reference: id, invoice } };
  return api.post("v1/payouts", { json, headers: { "idempotency-key": key } }).json();
}
