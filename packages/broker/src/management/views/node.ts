import { hostname } from 'node:os';

/** The broker is a cluster of one, and this names both. */
export const NODE = `springhare@${hostname()}`;
