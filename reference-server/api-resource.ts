import { hash, randomUUID } from "node:crypto";
import type { Json } from "../base/json.ts";
import type { Api } from "./api.ts";
import { type Gateway, NotSent, ResumableError } from "./gateway.ts";
import { json } from "./http.ts";

/** Sends `content` under a forwarded key that follows from `claimId`, so that a retry may make the same request. */
async function sendResumably(gateway: Gateway, content: Json, claimId: string): Promise<void> {
  try {
    await gateway(content, hash("sha256", claimId));
  } catch (error) {
    throw error instanceof NotSent ? error : new ResumableError("The gateway's response was lost", { cause: error });
  }
}

/** For any other contract: each call makes a resource with a new id. */
export function resourceApi(): Api {
  return {
    async send({ gateway, contract }, { request, body, claim }) {
      // A contract that never stores a 5xx rules out the stored answer "outcome unknown".
      await (claim && contract.errors.unknown === "free" ? sendResumably(gateway, body, claim.id) : gateway(body));
      const id = randomUUID();
      return json(201, { id }, { location: `${request.url.replace(/\?.*/, "")}/${id}` });
    },
  };
}
