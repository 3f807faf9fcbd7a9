import type { Clock } from "./clock.ts";
import type { Journal } from "./journal.ts";
import type { Provider } from "./provider.ts";

/** What one call of a payer works with. */
export interface Context {
  provider: Provider;
  journal: Journal;
  clock: Clock;
}
