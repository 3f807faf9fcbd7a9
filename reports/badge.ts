import { forMarkup } from "./escape.ts";

const widthOf = (text: string): number => Math.round(6.4 * text.length) + 12;

export function badge(label: string, claim: string): string {
  const [left, right] = [widthOf(label), widthOf(claim)];
  const caption = (text: string, from: number, width: number): string =>
    `<text x="${from + width / 2}" y="14" textLength="${width - 12}">${forMarkup(text)}</text>`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${left + right}" height="20" role="img">`,
    `<title>${forMarkup(`${label}: ${claim}`)}</title>`,
    `<rect width="${left + right}" height="20" rx="3" fill="#17693a"/><rect width="${left}" height="20" rx="3" fill="#444"/>`,
    '<g fill="#fff" text-anchor="middle" font-family="Verdana, DejaVu Sans, sans-serif" font-size="11">',
    `${caption(label, 0, left)}${caption(claim, left, right)}</g></svg>\n`,
  ].join("\n");
}
