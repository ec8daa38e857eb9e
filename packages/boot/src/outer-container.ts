import type { Handler, LogLevel } from '#client';
import type { Class, Member, Token } from '#context';
import type { Module } from './modules/module.js';
import type { LaunchOptions } from './options.js';
import type { RabbitApplication } from './rabbit-application.js';
import type { Logger } from './tokens.js';

/** The provider that the test kit overrides, to change how the Nest module launches its application. */
export const LAUNCH_ADAPTER = Symbol('the launch adapter of Springhare');

export interface LaunchAdapter {
  adapt(options: LaunchOptions): { options: LaunchOptions; modules: readonly Module[] };
  follow?(application: RabbitApplication): void;
}

export type Finish = (returned: unknown) => unknown;

/** A handler that can be called on any object of its class. */
export interface UnboundHandler extends Omit<Handler, 'invoke'> {
  /** Absent on one of Springhare's own. */
  readonly member?: Member;
  /** What its messages are. A saga's method has parameters that are not in `parameters`. */
  readonly kind: 'message' | 'tick' | 'saga';
  readonly isBatch?: boolean;
  /** Whether it asks for the `Message` itself. */
  readonly takesRaw?: boolean;
  /** `finish` is given what the method returns, and is part of a saga's step. */
  callOn(instance: object, values: unknown[], finish: Finish): unknown;
}

/** Another framework's container, which makes the application's objects and has a say in calling their handlers. */
export interface OuterContainer {
  /** One of its objects, or `undefined`. */
  find(token: Token): unknown;
  /** Whether it gives this parameter of a handler its value. */
  fills(type: Class, member: Member, parameter: number): boolean;
  /** `undo` rolls back the calling code's transaction, and resolves to whether it has one. */
  bind(handler: UnboundHandler, instance: object, undo: () => Promise<boolean>): Handler;
  logger(level: LogLevel | undefined): Logger;
}
