/** Gives names the characters that AsyncAPI allows in a key, and keeps them apart. */
export class Keys {
  private readonly taken = new Set<string>();

  claim(name: string): string {
    const base = name.replace(/[^A-Za-z0-9._-]/g, '_').replace(/^_*/, '') || 'any';
    let key = base;
    for (let count = 2; this.taken.has(key); count++) key = `${base}-${count}`;
    this.taken.add(key);
    return key;
  }
}
