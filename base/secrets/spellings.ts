const NAMED_ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
const JSON_ESCAPES: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t" };

/** A shorter secret is hidden only where it is a whole word, or a key such as "a" would wipe out every text. */
const SHORT = 6;
/** A longer one is hidden in any case of its letters, since a target may echo it in another. */
const LONG = 12;
/** A longer one is hidden in pieces, since a regex has a limit. */
const PIECE = 4000;

const anyCase = (text: string): string =>
  text.replace(/[a-z]/gi, (one) => `[${one.toLowerCase()}${one.toUpperCase()}]`);

/** A pattern for one character as a target may echo it: plain, or escaped for JSON, a URL or HTML. */
function spellings(character: string, isLong: boolean): string {
  if (/[A-Za-z0-9]/.test(character)) return isLong ? anyCase(character) : character;
  const code = character.charCodeAt(0);
  const hex = code.toString(16).padStart(4, "0");
  const percent = [...Buffer.from(character)].map((byte) => `%${byte.toString(16).padStart(2, "0")}`).join("");
  const entities = [`#0*${code}`, anyCase(`#x0*${code.toString(16)}`), NAMED_ENTITIES[character]]
    .filter(Boolean)
    .join("|");
  const short = character === " " ? "|\\+" : character in JSON_ESCAPES ? `|\\\\{1,2}${JSON_ESCAPES[character]}` : "";
  return `(?:\\\\{1,2}u${anyCase(hex)}|${anyCase(percent)}|&(?:${entities});|\\\\{0,3}\\u${hex}${short})`;
}

/** The base64 that a secret turns into, at each of the three offsets that it can have in a longer text. */
function base64Cores(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const cores = [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
  return cores.map((core) => core.toString("base64")).filter((core) => core.length >= 8);
}

function pieces(text: string): string[] {
  const count = Math.ceil(text.length / PIECE);
  const size = Math.ceil(text.length / count);
  return Array.from({ length: count }, (_, at) => text.slice(at * size, (at + 1) * size));
}

/** The texts that give a secret away. */
export const formsOf = (secret: string): string[] => [secret, ...base64Cores(secret)].flatMap(pieces);

/** One group that matches a form in any spelling. */
export function patternOf(form: string): string {
  const characters = form.split("").map((one) => spellings(one, form.length >= LONG));
  const group = `(${characters.join("")})`;
  return form.length < SHORT ? `(?<![\\w-])${group}(?![\\w-])` : group;
}

/** How a secret can stand in a request of ours. Files of planted keys name these by their place, so the order stays. */
export function writingsOf(secret: string): string[] {
  const inUrl = (form: string): string => encodeURIComponent(Buffer.from(form).toString());
  return formsOf(secret).flatMap((form) => [form, JSON.stringify(form).slice(1, -1), inUrl(form)]);
}
