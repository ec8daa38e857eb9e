import type { Conversion } from '../conversion/payload-reader.js';
import { removeTypeHeaders, typeIdIn } from '../conversion/type-headers.js';
import { AmqpError, ConversionError, messageOf } from '../errors.js';
import { Message } from '../message.js';
import type { Eventually } from '../support/async.js';
import type { Contract } from './contract.js';
import { versionIn } from './labels.js';
import { ShapeCodec } from './shape-codec.js';

/** Reads the messages of one contract, in any version up to its own. */
export class ContractCodec {
  /** Whether `read` may return a promise. */
  readonly validates: boolean;

  private constructor(
    private readonly conversion: Conversion,
    private readonly contract: Contract,
    private readonly payload: ShapeCodec,
    readonly reply: ShapeCodec | undefined,
  ) {
    this.validates = payload.validates || contract.upgrade !== undefined;
  }

  static async create(conversion: Conversion, contract: Contract): Promise<ContractCodec> {
    const { name, payload, reply } = contract;
    return new ContractCodec(
      conversion,
      contract,
      await ShapeCodec.create(conversion, payload, name),
      reply && (await ShapeCodec.create(conversion, reply, `The reply to ${name}`)),
    );
  }

  read(message: Message): Eventually<unknown> {
    const { name, version: current, upgrade } = this.contract;
    const version = versionIn(message.properties.headers);
    if (version === current) return this.payload.read(this.payload.type ? message : this.asPlain(message));
    if (version < current && upgrade) return this.readOlder(message, version, upgrade);
    const cure = version < current ? 'Give the contract an upgrade' : 'Update the contract here';
    throw new AmqpError(
      'UNSUPPORTED_VERSION',
      `The message is version ${version} of ${name}, and this application has version ${current}. ${cure}, and replay the message.`,
    );
  }

  private async readOlder(
    message: Message,
    version: number,
    upgrade: NonNullable<Contract['upgrade']>,
  ): Promise<unknown> {
    const { name, version: current } = this.contract;
    try {
      const older = this.conversion.converter.fromMessage(this.asPlain(message));
      return await this.payload.roundTrip(await upgrade(older, version));
    } catch (cause) {
      throw new ConversionError(
        `Version ${version} of ${name} could not be upgraded to ${current}: ${messageOf(cause)}`,
        {
          cause,
        },
      );
    }
  }

  /** A schema and an upgrade are written for the JSON, whichever classes this process happens to have. */
  private asPlain(message: Message): Message {
    const id = typeIdIn(message.properties.headers);
    if (id === undefined || !this.conversion.types.knows(id)) return message;
    const properties = message.properties.clone();
    removeTypeHeaders(properties.headers);
    return new Message(message.body, properties);
  }
}

/** Makes the codec of each contract once, and from then on has it at hand without a wait. */
export class ContractCodecs {
  private readonly codecs = new WeakMap<Contract, Eventually<ContractCodec>>();

  constructor(private readonly conversion: Conversion) {}

  of(contract: Contract): Eventually<ContractCodec> {
    const known = this.codecs.get(contract);
    if (known) return known;
    const making = ContractCodec.create(this.conversion, contract).then((codec) => {
      this.codecs.set(contract, codec);
      return codec;
    });
    this.codecs.set(contract, making);
    return making;
  }
}
