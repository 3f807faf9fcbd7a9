/** Part of every name that can be a secret's. Most texts have none, and are passed over at the speed of one regex. */
export const HINT = /token|secret|pass|pw|key|auth|sig|jwt|cookie|cred|bearer|hmac|otp|sess/i;

const STRONG = /(token|secret|password|passwd|passphrase|passcode|credential|signature|apikey|jwt|hmac)s?$/;
/** These name a secret only at the end: `db_pass`, but not `pass_through`. */
const WEAK = /^(pass|pwd?|o?auth|authorization|authentication|sig|cookies?|bearer|creds|t?otp|jsessionid|phpsessid)$/;
const KIND_OF_KEY =
  /^(api|access|secret|private|priv|sign|signing|encryption|auth|client|app|licen[cs]e|master|session|subscription|account|consumer|rest|service|admin|shared)keys?$/;
const OTHER_KEY =
  /^(request|public|publishable|partition|sort|cache|primary|foreign|object|lookup|unique|operation|transaction)keys?$/;
/** A name that ends so says something about a secret, and holds none. */
const ABOUT =
  /^(types?|ids?|names?|ur[il]s?|endpoint|host|port|at|in|time|count|length|size|limit|policy|format|method|version|algorithm|alg|required|enabled|valid|status|state|file|path|dir|expires|expiry|expiration|ttl|seconds|ms|hint|errors?|header|field|prefix|scopes?|used|mode|sock)$/;
const OURS = /idempoten|dedup|replay/i;

/** `maybe` is a key of some kind, which is a secret if its value looks random. */
export type Secrecy = "secret" | "maybe" | "public";

/** What a field's, a header's, a flag's or a variable's name says about its value. */
export function secrecyOf(name: string): Secrecy {
  if (!HINT.test(name) || OURS.test(name) || name === "PWD") return "public";
  const words = name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
  const last = words.at(-1) ?? "";
  if (ABOUT.test(last)) return "public";
  const joined = words.map((word, at) => (/^keys?$/.test(word) ? (words[at - 1] ?? "") + word : word));
  if (WEAK.test(last) || joined.some((word) => STRONG.test(word) || KIND_OF_KEY.test(word))) return "secret";
  if (!words.some((word) => /keys?$/.test(word)) || joined.some((word) => OTHER_KEY.test(word))) return "public";
  // In an environment, STRIPE_KEY and APP_KEY_B are credentials.
  if (/(^|_)KEYS?(_|\d|$)/.test(name)) return "secret";
  return /keys?$/.test(last) ? "maybe" : "public";
}

/** Long, with letters and digits or both cases mixed, and not words joined by dashes. */
export function looksRandom(value: string): boolean {
  if (value.length < 16 || /\s/.test(value)) return false;
  const isMixed = (run: string): boolean =>
    (/\d/.test(run) && /[a-z]/i.test(run)) || /[a-z][A-Z]{2}|[A-Z]{2}[a-z]/.test(run);
  return value.split(/[^A-Za-z\d]+/).some((run) => run.length >= 8 && isMixed(run));
}

/** Whether a value under a secret's name can be one. A flag, a small number, a placeholder and a complaint cannot. */
export function mayBeSecret(value: string): boolean {
  if (value.length < 4 || /^(true|false|null|none|undefined|required|missing|invalid|must|should)$/i.test(value)) {
    return false;
  }
  if (/^(-?[\d.]{1,5}|\*+|(\w{1,12} )?(\$\{[\w#]+\}|\$[A-Z_]\w*$|\{\{[\w. -]+\}\})+…?)$/.test(value)) return false;
  return !(/^[A-Za-z '.,]+$/.test(value) && /(^| )(is|must|not|can't|cannot|was|has) /i.test(value));
}

/** Returns true for `id`, `order_id`, `orderId` and `uuid`, and not for `valid` or `paid`. */
export const isIdName = (name: string): boolean => /(^|[_.-])(uu|gu)?id$/i.test(name) || /[a-z](Id|ID)$/.test(name);

/** Returns true for `otp`, `card_pin` and `smsCode`, and not for `currency_code` or `statusCode`. */
export function isOneTimeCodeName(name: string): boolean {
  const snakeCase = name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();
  if (/(currency|country|status|error|postal|zip|language|product|tax|sort)[_-]code$/.test(snakeCase)) return false;
  return /(^|[_.-])(code|pin|t?otp|mfa|2fa|cv[cv]2?|tan|nonce)$/.test(snakeCase);
}
