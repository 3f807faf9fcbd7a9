const PAIR = /(?<=^|[;,] ?)([^=;,\s]+)=([^;,]+)/g;
const ATTRIBUTE = /^(path|domain|expires|max-age|samesite|priority)$/i;
const SESSION = /sess|sid|token|auth|jwt|[cx]srf|remember|login/i;

/**
 * A Cookie or Set-Cookie header with each value hidden. Only a session's goes to `mask`, which hides it in other texts
 * too: another cookie may hold a resource's id.
 */
export function hideCookies(header: string, mask: (value: string) => string): string {
  if (!header.includes("=")) return mask(header);
  return header.replace(PAIR, (whole, name: string, value: string) => {
    if (ATTRIBUTE.test(name) || /^\$\{\w+\}$/.test(value)) return whole;
    return SESSION.test(name) ? `${name}=${mask(value)}` : `${name}=\${HIDDEN}`;
  });
}
