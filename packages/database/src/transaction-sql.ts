const BEGINS = /^\s*(begin|start\s+transaction)\b(?!.*\b(commit|end)\b)/is;
const MAY_END = /\b(commit|end|abort|rollback)\b/i;
/** After a semicolon, `end` may also close the body of a function. */
const ENDS = /(^\s*end|(^|;)\s*(commit|abort|rollback))\b(?!(\s+(work|transaction))?\s+to\b)/i;
/** Comments, quoted names and the three kinds of string. One that is not closed runs to the end. */
const NOT_CODE =
  /--[^\n]*|\/\*.*?(?:\*\/|$)|"[^"]*"?|\be'(?:[^'\\]|\\.|'')*'?|'[^']*'?|(?<![\w$])(\$(?:[a-z_]\w*)?\$).*?(?:\1|$)/gis;

/** Whether a script would leave its connection in a transaction. */
export function beginsTransaction(sql: string): boolean {
  return BEGINS.test(sql);
}

export function endsTransaction(sql: string): boolean {
  return MAY_END.test(sql) && ENDS.test(sql.replace(NOT_CODE, ' '));
}
