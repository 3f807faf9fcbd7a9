import type { Api } from "./api.ts";
import { json } from "./http.ts";

/** For a contract whose replies only acknowledge a call, as a webhook receiver's do. */
export function eventsApi(): Api {
  return {
    async send({ gateway }, { body }) {
      await gateway(body);
      return json(200, { received: true });
    },
  };
}
