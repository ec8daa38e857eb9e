export { FrameType, frame, headerFrame, methodFrame, publishFrames } from './frames.js';
export type { MethodName } from './methods.js';
export { encode, type Fields, Typed } from './values.js';
export { protocolHeader, type Received, Wire } from './wire.js';
