/** FNV-1a of a range of a text, cut to 30 bits so that V8 keeps it as a small integer. */
export function hashOf(text: string, start = 0, end: number = text.length): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = start; index < end; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 2;
}
