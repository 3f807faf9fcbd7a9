import { randomUUID } from "node:crypto";
import express from "express";
import { getSharedIdempotencyService, idempotency } from "express-idempotency";

express()
  .post("/api/v1/notifications", express.json(), idempotency(), (request, response) => {
    if (!getSharedIdempotencyService().isHit(request)) response.json({ id: randomUUID(), status: "sent" });
  })
  .listen(process.env.PORT, "127.0.0.1");
