/** The built page: each file's content in base64, by its path from `/`. */
export const files: ReadonlyMap<string, string>;
