import { splitList } from '#context';
import { InvalidSettingError } from '../errors.js';
import { fitsPlatform, ON_PLATFORM } from './cloud-platform.js';
import type { SettingsFiles } from './files.js';
import { type Layer, type Property, siteOf, type Warn } from './layer.js';
import { profilesMatch } from './profile-expression.js';
import { Properties } from './properties.js';

const ACTIVE = 'spring.profiles.active';
const INCLUDE = 'spring.profiles.include';

/** The documents that count under the active profiles, strongest first. `above` are the layers that beat all files. */
export async function activeDocuments(
  files: SettingsFiles,
  above: readonly Layer[],
  chosen: readonly string[] | undefined,
  warn: Warn,
): Promise<Layer[]> {
  const written = await files.read();
  const everywhere = written.filter((document) => !conditionOf(document) && !document.find(ON_PLATFORM));
  const platform = new Properties([...above, ...everywhere.toReversed()]);
  const isForHere = (document: Layer): boolean => fitsPlatform(document, platform, warn);
  const common = written.filter(isForHere);
  const unconditional = common.filter((document) => !conditionOf(document));
  // Where no document depends on a profile, a file's choice of one is not needed, and may be a token of Maven's.
  const filesChoose = files.hasProfiles || unconditional.length < common.length;
  const base = new Properties(filesChoose ? [...above, ...unconditional.toReversed()] : above);
  const listIn = (layer: Layer, property: Property | undefined): string[] =>
    property ? splitList(String(base.valueOf(property, layer))) : [];

  const profiles: string[] = [];
  const ownDocuments = new Map<string, Layer[]>();
  const activate = async (names: readonly string[], after: string | undefined): Promise<void> => {
    const added = withGroups(names, base).filter((name) => !ownDocuments.has(name));
    profiles.splice(after === undefined ? profiles.length : profiles.indexOf(after) + 1, 0, ...added);
    for (const name of added) ownDocuments.set(name, (await files.read(name)).filter(isForHere));
  };
  const holds = (document: Layer): boolean => {
    const condition = conditionOf(document);
    return !condition || anyHolds(listIn(document, condition), profiles, condition);
  };
  const included = base.layers.toReversed().flatMap((layer) => listIn(layer, layer.find(INCLUDE)));
  const active = [...included, ...(chosen ?? base.list(ACTIVE))];
  const initial = active.length > 0 ? active : base.list('spring.profiles.default');
  await activate(initial.length > 0 ? initial : ['default'], undefined);

  // Up to Spring Boot 2.3, a profile's own documents include further profiles, which then beat it.
  const dependent = (): Layer[] => [
    ...common.filter(conditionOf),
    ...profiles.flatMap((profile) => ownDocuments.get(profile) ?? []),
  ];
  const lacks = (document: Layer, key: string): boolean =>
    listIn(document, document.find(key)).some((name) => !ownDocuments.has(name));
  const nextIncluder = (): Layer | undefined => dependent().find((each) => holds(each) && lacks(each, INCLUDE));
  for (let includer = nextIncluder(); includer; includer = nextIncluder()) {
    const document = includer;
    const owner = profiles.find((profile) => ownDocuments.get(profile)?.includes(document));
    await activate(listIn(document, document.find(INCLUDE)), owner);
  }

  for (const document of dependent().filter(holds)) {
    const late = document.find(ACTIVE);
    if (late && splitList(String(late.value)).some((name) => !ownDocuments.has(name)))
      warn(`${siteOf(late)} has no effect: a profile cannot choose the active ones. Use ${INCLUDE}.`);
  }
  return [...common, ...profiles.flatMap((profile) => ownDocuments.get(profile) ?? [])].filter(holds).reverse();
}

function withGroups(names: readonly string[], properties: Properties): string[] {
  const profiles = new Set<string>();
  const add = (profile: string): void => {
    if (profiles.has(profile)) return;
    if (!/^[\p{L}\p{N}][\p{L}\p{N}_.+@-]*$/u.test(profile))
      throw new InvalidSettingError(`${JSON.stringify(profile)} is no profile name. Use letters, digits, - and _.`);
    profiles.add(profile);
    properties.list(`spring.profiles.group.${profile}`).forEach(add);
  };
  names.forEach(add);
  return [...profiles];
}

function conditionOf(document: Layer): Property | undefined {
  const condition = document.find('spring.config.activate.on-profile') ?? document.find('spring.profiles');
  return condition?.value.length ? condition : undefined;
}

function anyHolds(expressions: readonly string[], profiles: readonly string[], condition: Property): boolean {
  const results = expressions.map((expression) => profilesMatch(expression, profiles));
  if (results.includes(undefined))
    throw new InvalidSettingError(`${siteOf(condition)} must be a profile, or an expression like prod & !(eu | us).`);
  return results.includes(true);
}
