import { InvalidSettingError } from '../errors.js';
import { flatten, inOrder, type Layer, type Property, pairsLayer, squash } from './layer.js';

export type Environment = Readonly<Record<string, string | undefined>>;

const JSON_VARIABLE = 'SPRING_APPLICATION_JSON';
/** Spring's way to write the items of a list: `SPRING_RABBITMQ_ADDRESSES_0`. */
const ADDRESS_ITEM = /^(spring[._]rabbitmq[._].*addresses)[_[](\d+)[_\]]?$/i;

/** The strongest first. */
export function environmentLayers(env: Environment): Layer[] {
  const json = env[JSON_VARIABLE]?.trim();
  return json ? [jsonLayer(json), variablesLayer(env)] : [variablesLayer(env)];
}

function variablesLayer(env: Environment): Layer {
  const origin = 'the environment';
  const exact = new Map<string, Property>();
  const properties: Property[] = [];
  const lists = new Map<string, Map<number, string>>();
  for (const [key, value] of Object.entries(env)) {
    if (value === undefined) continue;
    const property = { key, value, origin };
    exact.set(key, property);
    const [, list, index] = ADDRESS_ITEM.exec(key) ?? [];
    if (list === undefined) properties.push(property);
    else lists.set(list, (lists.get(list) ?? new Map()).set(Number(index), value));
  }
  for (const [key, list] of lists) properties.push({ key, value: inOrder(list), origin });
  const loose = new Map(properties.map((property) => [squash(property.key), property]));
  return { properties, expands: false, notices: [], find: (key) => exact.get(key) ?? loose.get(squash(key)) };
}

function jsonLayer(json: string): Layer {
  return { ...pairsLayer(flatten(parseObject(json), JSON_VARIABLE), JSON_VARIABLE), expands: false };
}

function parseObject(json: string): object {
  // The parser's own message quotes the text, and so a password.
  const invalid = new InvalidSettingError(`${JSON_VARIABLE} must be a JSON object.`);
  if (!json.startsWith('{')) throw invalid;
  try {
    // Numbers stay as they were written, and a null sets nothing, as in Spring.
    const quoted = json.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g, (all, number) => (number ? `"${all}"` : all));
    return JSON.parse(quoted, (_, value) => value ?? undefined);
  } catch {
    throw invalid;
  }
}
