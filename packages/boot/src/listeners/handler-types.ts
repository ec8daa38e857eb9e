// Has the compiler check a handler's method against what its decorator names.
import type { Acknowledgment, Message, MessageProperties, Unboxed } from '#client';

type Member = string | symbol;
type Method = (...values: never[]) => unknown;
type OneOrBatch<T> = T | readonly T[];
type Scalar = string | number | boolean | bigint | Date | Uint8Array;
type Role = OneOrBatch<Message | MessageProperties> | Acknowledgment | AbortSignal;
type Is<T, Wanted> = [T] extends [Wanted] ? true : false;

type IsUnion<T, Whole = T> = T extends unknown ? ([Whole] extends [T] ? false : true) : never;

/**
 * A class or a schema may say less than the parameter does: `Object`, a class without fields, a generic class without
 * its arguments, or the base of a union of subclasses.
 */
type Refines<Parameter, Payload> = [Parameter] extends [Payload]
  ? Is<keyof Payload, never> | Is<keyof Parameter, keyof Payload> | IsUnion<Parameter>
  : false;

/** `Set` and `Map` say nothing of what they hold. */
type Emptied<T> = [T, Set<unknown>] extends [Set<unknown>, T]
  ? Set<never>
  : [T, Map<unknown, unknown>] extends [Map<unknown, unknown>, T]
    ? Map<never, never>
    : T;

type FitsOne<Parameter, Payload, IsExact> = [Payload] extends [Parameter]
  ? true
  : IsExact extends true
    ? false
    : Payload extends readonly (infer Item)[]
      ? Parameter extends readonly (infer Taken)[]
        ? FitsOne<Taken, Unboxed<Item>, false>
        : false
      :
          | Refines<NonNullable<Parameter>, Unboxed<Payload>>
          | Is<Emptied<Unboxed<Payload>>, Parameter>
          | Is<Parameter | Payload, Uint8Array>;

/** Holds `true` if the parameter takes the payload, or a batch of them. */
type Fits<Parameter, Payload, IsExact> = FitsOne<Parameter, Payload, IsExact> | FitsOne<Parameter, Payload[], IsExact>;

/** The compiler does not see a parameter's decorators, so its type has to tell whether it may be for something else. */
type IsHeaders<Parameter> = Parameter extends readonly (infer Item)[] ? IsHeaders<Item> : Is<string, keyof Parameter>;
type HasOtherRole<Parameter, MayBeHeader> = true extends
  | Is<NonNullable<Parameter>, Role>
  | IsHeaders<NonNullable<Parameter>>
  | (true extends MayBeHeader | Is<undefined, Parameter>
      ? Is<NonNullable<Parameter>, OneOrBatch<Scalar | undefined>>
      : false)
  ? true
  : false;

/** Some parameter takes the payload, or each is for something else. One required scalar alone is taken for the payload. */
type Takes<Parameters extends unknown[], Payload, IsExact> = true extends {
  [Index in keyof Parameters]-?: [Index, IsHeaders<Parameters[Index]>] extends [Exclude<Index, '0'>, true]
    ? false
    : Fits<Parameters[Index], Payload, IsExact>;
}[number]
  ? true
  : false extends {
        [Index in keyof Parameters]-?: HasOtherRole<
          Parameters[Index],
          Parameters extends [unknown] ? false : IsExact extends true ? (Index extends '0' ? false : true) : true
        >;
      }[number]
    ? false
    : true;

type Returns<Reply> = Reply | PromiseLike<Reply>;

type MethodVerdict<Found, Payload, Reply, IsExact> = Found extends (...values: infer Parameters) => infer Result
  ? Takes<Parameters, Payload, IsExact> extends false
    ? { 'No parameter of the method takes the payload': Payload }
    : [Result] extends [Returns<Reply>]
      ? unknown
      : { "The method does not return the contract's reply": Reply }
  : unknown;

/** The usual method. It needs no conditional type, and so also passes where the payload is a type parameter. */
type PayloadFirst<Payload, Reply> =
  | ((payload: Payload, ...others: never[]) => Returns<Reply>)
  | ((batch: Payload[], ...others: never[]) => Returns<Reply>);

// biome-ignore lint/complexity/noBannedTypes: it is the type of a MethodDecorator's target
type NoMembers = Object;

/** A method decorator for a method that takes `Payload` and returns `Reply`. */
export interface HandlerDecorator<Payload, Reply = unknown, IsExact = false> {
  (target: object, member: Member, descriptor: { value?: PayloadFirst<Payload, Reply> }): void;
  /** A decorator that calls this one knows nothing of the method. */
  <Target>(
    target: Target & (NoMembers extends Target ? unknown : never),
    member: Member,
    descriptor: PropertyDescriptor,
  ): void;
  <Found>(
    target: object,
    member: Member,
    descriptor: { value?: Found } & MethodVerdict<Found, Payload, Reply, IsExact>,
  ): void;
}

/** A private method cannot be looked up, and passes. */
type ParameterVerdict<Target, Name, Index extends number, Payload> = Name extends keyof Target
  ? Target[Name] extends Method
    ? true extends Fits<Parameters<Target[Name]>[Index], Payload, false>
      ? unknown
      : { 'The parameter does not take the payload': Payload }
    : unknown
  : unknown;

/** A parameter decorator for a parameter that takes `Payload`. */
export interface PayloadDecorator<Payload> {
  <Name extends Member>(target: Record<Name, PayloadFirst<Payload, unknown>>, member: Name, index: 0): void;
  <Target extends object, Name extends Member | undefined, Index extends number>(
    target: Target & ParameterVerdict<Target, Name, Index, Payload>,
    member: Name,
    index: Index,
  ): void;
}
