const BEGINS = /^\s*(begin|start\s+transaction)\b(?!.*\b(commit|end)\b)/is;
const MAY_END = /\b(commit|end|abort|rollback)\b/i;
const ENDS = /(^|;)\s*(commit|end|abort|rollback)\b(?!(\s+(work|transaction))?\s+to\b)/i;
const USES_SAVEPOINT = /(^|;)\s*(savepoint|rollback)\b/i;
const FUNCTION_BODY = /\bbegin\s+atomic\b.*?(;\s*end\b|$)/gis;
/** A comment or its start, a quoted name, or one of the three kinds of string. One that is not closed runs to the end. */
const NOT_CODE =
  /--[^\n\r]*|\/\*|"[^"]*"?|\be'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'?|'[^']*'?|(?<![\w$])(\$(?:[a-z_]\w*)?\$).*?(?:\1|$)/gis;
const COMMENT_MARK = /\/\*|\*\//g;

/** The script without its comments, which may be nested, and without what it quotes. */
function codeOf(sql: string): string {
  let code = '';
  for (let at = 0, depth = 0; ; ) {
    const pattern = depth > 0 ? COMMENT_MARK : NOT_CODE;
    pattern.lastIndex = at;
    const found = pattern.exec(sql);
    if (depth === 0) code += `${sql.slice(at, found?.index)} `;
    if (!found) return code;
    at = pattern.lastIndex;
    if (found[0] === '/*') depth++;
    else if (depth > 0) depth--;
  }
}

/** Whether a script would leave its connection in a transaction. */
export function beginsTransaction(sql: string): boolean {
  return BEGINS.test(sql);
}

export function usesSavepoint(sql: unknown): boolean {
  return USES_SAVEPOINT.test(codeOf(String(sql)));
}

export function endsTransaction(sql: string): boolean {
  return MAY_END.test(sql) && ENDS.test(codeOf(String(sql)).replace(FUNCTION_BODY, ' '));
}
