/** Other ways to write a compact JSON text, all with the same value. */
export type Spelling = (json: string) => string;

const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*|[{}[\]:,]/g;

export const spaced: Spelling = (json) =>
  `${json.replace(TOKEN, (token) => (token === ":" ? " : " : /^[{[,]$/.test(token) ? `${token}\n\t` : token))}\r\n`;

/** Each string's first letter, and all outside ASCII, as \u escapes. The marker and any secret are left as they are. */
export const escaped =
  (marker: string, hasSecret: (text: string) => boolean = () => false): Spelling =>
  (json) =>
    json.replace(TOKEN, (token, at: number) => {
      const isName = json[at + token.length] === ":";
      if (!token.startsWith('"') || (isName && at > 1) || hasSecret(token)) return token;
      const pattern = token.startsWith(`"${marker}`) ? /[^ -~]/g : /(?<=^")[A-Za-z]|[^ -~]/g;
      return token.replace(pattern, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
    });

const isWhole = (token: string): boolean => /^-?\d{1,15}$/.test(token);

export const numbersIn = (json: string): string[] => (json.match(TOKEN) ?? []).filter(isWhole);

/** One of `numbersIn` with a decimal point and a zero. */
export const withDecimal =
  (nth: number): Spelling =>
  (json) => {
    let seen = 0;
    return json.replace(TOKEN, (token) => (isWhole(token) && seen++ === nth ? `${token}.0` : token));
  };
