// An orders API on Postgres. DESIGN names the file in designs/ that handles its idempotency keys.
import { serve } from "./http.js";

const { createOrder } = await import(`./designs/${process.env.DESIGN ?? "forwarded-key"}.js`);
serve(createOrder);
