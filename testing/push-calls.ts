import { request } from "undici";

export const DIRECT = { app_id: "app-a", contents: { en: "Ready" }, include_external_ids: ["guest-7"] };
export const QUEUED = { app_id: "app-a", contents: { en: "Ready" }, included_segments: ["qa"] };

const AUTH = { authorization: "Key demo-key-a" };

/** One call to the reference server's push API. */
export async function push(url, key, content = DIRECT, options = {}) {
  const { statusCode, headers, body } = await request(`${url}/api/v1/notifications`, {
    method: "POST",
    headers: { ...AUTH, "idempotency-key": key, "content-type": "application/json" },
    body: JSON.stringify(content),
    ...options,
  });
  return { code: statusCode, isReplay: "idempotent-replay" in headers, ...(await body.json()) };
}

export async function statsOf(url, id) {
  const { body } = await request(`${url}/api/v1/notifications/${id}`, { headers: AUTH });
  return (await body.json()).status;
}

/** A gateway that keeps each send's response in `held`, for the test to end. */
export const holding = (held) => (request, response) => request.resume().on("end", () => held.push(response));
