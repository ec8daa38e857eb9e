import { isIP } from 'node:net';
import { hostname } from 'node:os';

export interface OriginHeaders {
  host?: string | undefined;
  origin?: string | undefined;
}

/**
 * Keeps foreign web pages from using a developer's browser to reach the broker, where guest/guest would let them in.
 * The Origin check stops a page that calls the broker's address. The Host check stops one that has pointed its own
 * DNS name at that address, and so looks like the same origin.
 */
export class OriginGuard {
  private readonly origins = new Set<string>();
  private readonly hostnames = new Set([hostname().toLowerCase()]);
  private readonly allowsAll: boolean;

  /**
   * Each of `allowedOrigins` is an origin such as `https://shop.example`, or `*`. With `localPages` set to `allowed`,
   * so is every page that this machine serves on a loopback address.
   */
  constructor(
    allowedOrigins: readonly string[] = [],
    private readonly localPages: 'allowed' | 'refused' = 'allowed',
  ) {
    this.allowsAll = allowedOrigins.includes('*');
    for (const allowed of allowedOrigins.filter((origin) => origin !== '*')) {
      const url = webUrl(allowed);
      if (!url) throw new TypeError(`The allowed origin '${allowed}' must look like https://shop.example, or be *.`);
      this.origins.add(url.origin);
      this.hostnames.add(url.hostname);
    }
  }

  /** Why a request must be refused, or `undefined` if it may go on. */
  refusal({ host, origin }: OriginHeaders): string | undefined {
    if (this.allowsAll) return undefined;
    if (host !== undefined && !this.acceptsHost(host))
      return `Host '${host}' is not allowed. Add http://${host} to allowedOrigins (--allow-origin).`;
    if (origin !== undefined && !this.acceptsOrigin(origin, host))
      return `Origin '${origin}' is not allowed. Add it to allowedOrigins (--allow-origin).`;
    return undefined;
  }

  private acceptsHost(host: string): boolean {
    const name = webUrl(`http://${host}`)?.hostname;
    if (name === undefined) return false;
    // Public DNS can rebind neither an address nor a dotless name, such as a container's.
    return name.startsWith('[') || isIP(name) !== 0 || !name.includes('.') || isLocal(name) || this.hostnames.has(name);
  }

  private acceptsOrigin(origin: string, host: string | undefined): boolean {
    const url = webUrl(origin);
    if (url === null) return false;
    const local = this.localPages === 'allowed' && isLocal(url.hostname);
    return local || this.origins.has(url.origin) || url.host === host?.toLowerCase();
  }
}

function webUrl(text: string): URL | null {
  const url = URL.parse(text);
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : null;
}

function isLocal(name: string): boolean {
  return name === 'localhost' || name.endsWith('.localhost') || name === '[::1]' || /^127(\.\d+){3}$/.test(name);
}
