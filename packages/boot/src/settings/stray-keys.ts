import { type Layer, type Property, relax, siteOf, squash, type Warn } from './layer.js';

const UNREAD_FILE_KEY = /^springconfig(import|name|location|additionallocation)$/;
/** An address that is indented wrongly or lacks its prefix, in a file or in the environment. */
const STRAY_ADDRESS =
  /^(?:(?!spring[._]rabbitmq[._])(?:.*\.)?rabbitmq|spring|spring[._]amqp)[._](url|addresses|host)$/i;
/** Spring Cloud and Zipkin have `rabbitmq` blocks of their own. */
const INDENTED_BLOCK = /^spring\.(?!(?:rabbitmq|cloud|zipkin|sleuth)\.)(?:[\w-]+\.){1,4}rabbitmq(?=\.)/i;
const MISSPELT_CONDITION = /^spring\.config\.(?!activate\.on(?:profile|cloudplatform)$)(?:activ|on)/;

/** Warns of keys outside `spring.rabbitmq` that are meant to change the connection, and do not. */
export function reportStrayKeys(layers: readonly Layer[], lacksAddress: boolean, warn: Warn): void {
  for (const property of layers.flatMap((layer) => layer.properties)) {
    const notice = property.value.length > 0 && noticeAbout(property, lacksAddress);
    if (notice) warn(notice);
  }
}

function noticeAbout(property: Property, lacksAddress: boolean): string | undefined {
  const { key, origin } = property;
  if (UNREAD_FILE_KEY.test(squash(key)))
    return `${siteOf(property)} has no effect: only the application files in settings.directory are read.`;
  if (MISSPELT_CONDITION.test(relax(key)))
    return `${siteOf(property)} is not a setting, so it does not limit its document. Did you mean spring.config.activate.on-profile or .on-cloud-platform?`;
  const meant = lacksAddress && STRAY_ADDRESS.exec(key)?.[1]?.toLowerCase();
  if (meant) return `${key} is set, and is not where Springhare looks. Set RABBITMQ_URL or spring.rabbitmq.${meant}.`;
  const [block] = INDENTED_BLOCK.exec(key) ?? [];
  return block && `In ${origin}, ${block} has no effect on the connection. Put rabbitmq directly under spring.`;
}
