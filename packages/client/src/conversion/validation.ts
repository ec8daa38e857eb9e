import type { StandardSchemaV1 } from '@standard-schema/spec';
import { ValidationError } from '../errors.js';
import { formatPath, type PathStep } from './field-path.js';
import { type Class, isList, isUserClass, type PayloadType } from './payload-type.js';

/** Gives the payload to use, or a promise of it; throws or rejects with a `ValidationError`. */
export type Validator = (payload: unknown) => unknown;

interface Problem {
  path: readonly PathStep[];
  message: string;
}

/** The little that is used of class-validator, which is the user's dependency and not ours. */
interface ClassValidator {
  validate(object: object, options: object): Promise<FieldReport[]>;
}

interface FieldReport {
  property: string;
  constraints?: Record<string, string>;
  children?: FieldReport[];
}

interface Rule {
  target: unknown;
  propertyName?: string;
  name?: string;
}

interface RuleStorage {
  /** A list in class-validator 0.13, and a map of lists after it. */
  validationMetadatas: { values(): Iterable<Rule | Rule[]> };
}

const PROBLEMS_SHOWN = 10;

/**
 * The check for payloads of a type: its class-validator rules, and then `schema`, whose output replaces the payload.
 * Gives `undefined` when there is nothing to check.
 */
export async function createValidator(
  type: PayloadType | undefined,
  schema?: StandardSchemaV1,
): Promise<Validator | undefined> {
  const byRules = await ruleValidator(isList(type) ? type[0] : type);
  const bySchema = schema && schemaValidator(schema);
  if (byRules && bySchema) return async (payload: unknown): Promise<unknown> => bySchema(await byRules(payload));
  return byRules ?? bySchema;
}

function schemaValidator(schema: StandardSchemaV1): Validator {
  const standard = schema['~standard'];
  if (typeof standard?.validate !== 'function') {
    throw new TypeError('The schema is not a Standard Schema. Pass one from zod 3.24 or later, valibot or the like.');
  }
  return (payload: unknown): unknown => {
    const result = standard.validate(payload);
    return result instanceof Promise ? result.then(outputOf) : outputOf(result);
  };
}

function outputOf(result: StandardSchemaV1.Result<unknown>): unknown {
  if (!result.issues) return result.value;
  throw invalid(
    result.issues.map(({ path = [], message }) => ({
      path: path.map((step) => (typeof step === 'object' ? step.key : step)),
      message,
    })),
  );
}

async function ruleValidator(type: Class | undefined): Promise<Validator | undefined> {
  if (!isUserClass(type) || !hasRules(type)) return undefined;
  const library: ClassValidator = await import('class-validator').catch((cause: unknown) => {
    throw new ValidationError(
      `${type.name} has class-validator rules, but Springhare cannot load class-validator. Install it beside Springhare.`,
      { cause },
    );
  });
  const check = async (value: unknown, path: PathStep[]): Promise<Problem[]> =>
    typeof value === 'object' && value !== null
      ? problemsIn(await library.validate(value, { forbidUnknownValues: false }), path)
      : [{ path, message: 'must be an object' }];
  return async (payload: unknown): Promise<unknown> => {
    const problems = Array.isArray(payload)
      ? (await Promise.all(payload.map((item, index) => check(item, [index])))).flat()
      : await check(payload, []);
    if (problems.length > 0) throw invalid(problems);
    return payload;
  };
}

/** class-validator keeps its rules in a global, so an application that has none never loads it. */
function allRules(): Rule[] {
  const storage = (globalThis as { classValidatorMetadataStorage?: RuleStorage }).classValidatorMetadataStorage;
  return [...(storage?.validationMetadatas.values() ?? [])].flat();
}

const appliesTo = (type: Class, { target }: Rule): boolean =>
  target === type || (isUserClass(target) && type.prototype instanceof target);

/** Subclasses count, since a type header may select one. */
function hasRules(type: Class): boolean {
  return allRules().some((rule) => appliesTo(type, rule) || (rule.target as Class).prototype instanceof type);
}

/** Whether a field has `@IsString()`, which is there to refuse a number. */
export function mustBeString(type: Class, property: string): boolean {
  return allRules().some((rule) => rule.propertyName === property && rule.name === 'isString' && appliesTo(type, rule));
}

function problemsIn(reports: FieldReport[], parent: readonly PathStep[]): Problem[] {
  return reports.flatMap(({ property, constraints = {}, children = [] }) => {
    const path = [...parent, property];
    return [...Object.values(constraints).map((message) => ({ path, message })), ...problemsIn(children, path)];
  });
}

function invalid(problems: Problem[]): ValidationError {
  const shown = problems.slice(0, PROBLEMS_SHOWN).map(({ path, message }) => `${formatPath(path)}: ${message}`);
  if (problems.length > PROBLEMS_SHOWN) shown.push(`and ${problems.length - PROBLEMS_SHOWN} more`);
  return new ValidationError(`The payload is not valid. ${shown.join('; ')}`);
}
