/** A length of time in words: `250 ms`, `4.75 s`, `23 h 40 min`. */
export function describeSeconds(seconds: number): string {
  if (Math.abs(seconds) < 1) return `${Math.round(seconds * 1000)} ms`;
  if (Math.abs(seconds) < 120) return `${Number(seconds.toFixed(2))} s`;
  const minutes = Math.round(Math.abs(seconds) / 60);
  const parts = [minutes >= 60 ? `${Math.floor(minutes / 60)} h` : "", minutes % 60 > 0 ? `${minutes % 60} min` : ""];
  return (seconds < 0 ? "-" : "") + parts.filter(Boolean).join(" ");
}

export const describeMs = (ms: number): string => describeSeconds(ms / 1000);
