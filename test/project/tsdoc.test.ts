import { relative } from 'node:path';
import { SyntaxKind } from 'typescript/ast';
import {
  API,
  type Checker,
  isIntersectionType,
  isObjectType,
  isTypeParameter,
  isUnionType,
  type NodeHandle,
  SignatureKind,
  SymbolFlags,
  type Symbol as TsSymbol,
  type Type,
} from 'typescript/sync';
import { beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };

interface Option {
  /** Its file, and one way in which users reach it. */
  place: string;
  isOptional: boolean;
  doc: string;
}

/** These appear as parameters, and yet hold no options: they are data, or objects with behaviour. */
const NOT_OPTIONS = new Set([
  'BindingDefinition',
  'BrokerModel',
  'ExchangeDefinition',
  'Field',
  'HandleContext',
  'HandlerParameter',
  'Logger',
  'PgPool',
  'Properties',
  'RabbitInterceptor',
  'RequestContract',
  'RoutableMessage',
  'StageContext',
  'TestBroker',
]);

const entries = Object.values(manifest.exports).flatMap((entry) => Object(entry)['springhare-source'] ?? []);
const fileOf = (symbol?: TsSymbol) => relative('.', symbol?.declarations[0]?.path ?? '.');
const isOurs = (symbol?: TsSymbol) => fileOf(symbol).startsWith('packages/');
const isHidden = (declaration?: NodeHandle) => /^(private|protected) /.test(declaration?.resolve()?.getText() ?? '');
const isLeftOut = (type: Type) => NOT_OPTIONS.has((type.getAliasSymbol() ?? type.getSymbol())?.name ?? '');
/** A method that an object must have, as a converter must have `toMessage`. */
const isDuty = ({ flags }: TsSymbol) => flags & SymbolFlags.Method && !(flags & SymbolFlags.Optional);
const isOfClass = (field: TsSymbol) =>
  [SyntaxKind.ClassDeclaration, SyntaxKind.Constructor].includes(field.declarations[0].resolve()!.parent.kind);

/** The fields of each exported `…Options` type and of each plain object that the public API takes, however nested. */
function findOptions(checker: Checker, exported: TsSymbol[]): Option[] {
  const options = new Map<string, Option>();
  const seen = new Set<string>();
  const isNew = (role: string, type: Type) => !seen.has(role + type.id) && Boolean(seen.add(role + type.id));

  function given(type: Type | undefined, way: string): void {
    if (!type || isLeftOut(type) || !isNew('given', type)) return;
    if (isTypeParameter(type)) given(checker.getBaseConstraintOfType(type), way);
    const parts = isUnionType(type) || isIntersectionType(type) ? type.getTypes() : [];
    for (const part of checker.isArrayType(type) ? checker.getTypeArguments(type) : parts) given(part, way);
    if (!isObjectType(type)) return;
    for (const field of checker.getPropertiesOfType(type)) {
      if (!isOurs(field) || isOfClass(field) || isDuty(field)) continue;
      const id = `${fileOf(field)} ${field.declarations[0].index}`;
      const [isOptional, doc] = [Boolean(field.flags & SymbolFlags.Optional), field.getDocumentationComment(checker)];
      if (!options.has(id)) options.set(id, { place: `${fileOf(field)}: ${way}.${field.name}`, isOptional, doc });
      given(checker.getTypeOfSymbol(field), `${way}.${field.name}`);
    }
  }

  function used(type: Type | undefined, way: string): void {
    if (!type || !isOurs(type.getSymbol()) || isLeftOut(type) || !isNew('used', type)) return;
    for (const kind of [SignatureKind.Call, SignatureKind.Construct])
      for (const signature of checker.getSignaturesOfType(type, kind)) {
        if (isHidden(signature.declaration)) continue;
        for (const parameter of signature.getParameters()) given(checker.getTypeOfSymbol(parameter), `${way}()`);
      }
    for (const member of checker.getPropertiesOfType(type))
      if (member.flags & SymbolFlags.Method && !isHidden(member.declarations[0]))
        used(checker.getTypeOfSymbol(member), `${way}.${member.name}`);
  }

  const symbols = exported.map((each) => (each.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(each) : each));
  for (const symbol of symbols)
    if (symbol.name.endsWith('Options')) given(checker.getDeclaredTypeOfSymbol(symbol), symbol.name);
  for (const symbol of symbols) {
    if (symbol.flags & SymbolFlags.Value) used(checker.getTypeOfSymbol(symbol), symbol.name);
    if (symbol.flags & SymbolFlags.Type) used(checker.getDeclaredTypeOfSymbol(symbol), symbol.name);
  }
  return [...options.values()];
}

let options: Option[];

beforeAll(() => {
  const api = new API({ cwd: process.cwd() });
  try {
    const [{ program, checker }] = api.createSnapshot({ openProjects: ['tsconfig.build.json'] }).getProjects();
    const modules = entries.map((entry) => checker.getSymbolAtLocation(program.getSourceFile(entry)!)!);
    options = findOptions(
      checker,
      modules.flatMap((module) => checker.getExportsOfModule(module)),
    );
  } finally {
    api.close();
  }
  expect(options.length).toBeGreaterThan(200);
});

test('every public option has TSDoc', () => {
  expect(options.filter(({ doc }) => !doc).map(({ place }) => place)).toEqual([]);
});

test('that of an option which may be left out states its default, or what to give in its place', () => {
  const silent = options.filter(({ isOptional, doc }) => isOptional && !/Default:|Give this or/.test(doc));
  expect(silent.map(({ place }) => place)).toEqual([]);
});
